import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, utimesSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { folderWith, write } from "../../material/tree.js";
import { gitIn, repository } from "./repository.js";

afterEach(() => vi.unstubAllEnvs());

/** A program that leaves a mark when it runs. */
function canary(folder = folderWith(), name = "canary") {
  const mark = join(folderWith(), "ran");
  write(folder, { [name]: `#!/bin/sh\n: > '${mark}'\n` });
  chmodSync(join(folder, name), 0o755);
  return { program: join(folder, name), ran: () => existsSync(mark) };
}

function changed() {
  const repo = repository({ "a.js": "one\n" });
  repo.commit({ "a.js": "two\n" });
  return repo;
}

describe("a hostile checkout", () => {
  it.each([
    ["diff.external", ["diff", "main", "HEAD"]],
    ["diff.x.command", ["diff", "main", "HEAD"]],
    ["diff.x.textconv", ["diff", "main", "HEAD"]],
    ["filter.x.clean", ["status"]],
    ["filter.x.smudge", ["cat-file", "--filters", "HEAD:a.js"]],
    ["core.fsmonitor", ["status"]],
  ])("cannot run %s", async (setting, control) => {
    const repo = changed();
    const { program, ran } = canary();
    write(repo.root, { ".gitattributes": "* diff=x filter=x\n" });
    utimesSync(join(repo.root, "a.js"), 1, 1);
    repo.git("config", setting, program);
    expect(await repo.reviewed()).toEqual(["a.js"]);
    expect(ran()).toBe(false);
    repo.git(...control);
    expect(ran()).toBe(true);
  });

  it("cannot run a program through a lazy fetch", async () => {
    const origin = changed();
    origin.git("config", "uploadpack.allowFilter", "true");
    const cwd = folderWith();
    gitIn(cwd, "clone", "--filter=blob:none", `file://${origin.root}`, ".");
    const { program, ran } = canary();
    gitIn(cwd, "config", "remote.origin.uploadpack", program);
    gitIn(cwd, "config", "protocol.file.allow", "always");
    await expect(origin.slice({ cwd, diff: "origin/main" })).rejects.toMatchObject({
      remedy: expect.stringContaining("--filter"),
    });
    expect(ran()).toBe(false);
    expect(() => gitIn(cwd, "show", "origin/main:a.js")).toThrow();
    expect(ran()).toBe(true);
  });

  it("cannot supply git", async () => {
    const repo = changed();
    const { ran } = canary(repo.root, "bin/git");
    const hostile = ["bin", join(repo.root, "bin")].join(delimiter);
    vi.stubEnv("PATH", hostile + delimiter + process.env.PATH);
    expect(await repo.reviewed()).toEqual(["a.js"]);
    vi.stubEnv("PATH", hostile);
    await expect(repo.slice()).rejects.toThrow("needs git");
    expect(ran()).toBe(false);
    execFileSync("git", { cwd: repo.root });
    expect(ran()).toBe(true);
  });

  it("cannot hide a file by its attributes", async () => {
    const repo = changed();
    repo.commit({ ".gitattributes": "*.js -diff linguist-generated\n" });
    expect(repo.git("diff", "main")).not.toContain("+two");
    expect((await repo.slice()).slices[1]?.windows).toMatchObject([{ file: "a.js", text: "two\n" }]);
  });

  it("cannot hide a change behind a replaced object", async () => {
    const repo = changed();
    repo.git("replace", "HEAD^{tree}", "main^{tree}");
    expect(repo.git("diff", "main", "HEAD")).toBe("");
    expect(await repo.reviewed()).toEqual(["a.js"]);
  });

  it("cannot hide a change behind a graft", async () => {
    const repo = changed();
    const [main, head] = repo.git("rev-parse", "main", "HEAD").split("\n");
    write(repo.root, { ".git/info/grafts": `${main} ${head}\n${head}\n` });
    expect(repo.git("diff", "main...HEAD")).toBe("");
    expect(await repo.reviewed()).toEqual(["a.js"]);
  });

  it("cannot hide a change behind a tag with the branch's name", async () => {
    const repo = changed();
    repo.git("tag", "main");
    repo.git("config", "core.warnAmbiguousRefs", "false");
    expect(repo.git("diff", "main...HEAD")).toBe("");
    await expect(repo.slice()).rejects.toThrow("More than one ref");
    expect(await repo.reviewed({ diff: "refs/heads/main" })).toEqual(["a.js"]);
  });

  it("cannot hide a submodule", async () => {
    const repo = repository({ ".gitmodules": '[submodule "lib"]\npath = lib\nignore = all\n' });
    repo.git("update-index", "--add", "--cacheinfo", `160000,${"a".repeat(40)},lib`);
    repo.git("commit", "--allow-empty", "-m", "Add a submodule");
    expect(repo.git("diff", "main", "HEAD")).toBe("");
    expect((await repo.slice()).unread).toMatchObject([{ file: "lib" }]);
  });

  it.each(["--output=x", "", "main..HEAD", "^main"])("is not asked for the ref %j", async (diff) => {
    await expect(changed().slice({ diff })).rejects.toMatchObject({ code: "usage" });
  });
});
