import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { encodeEntries } from "../../src/contract/tree-stream.js";
import { secretsOf } from "../../src/material/credentials.js";
import { receiveChanges, writePatch } from "../../src/material/returned/index.js";
import { takeSnapshot } from "../../src/material/snapshot.js";
import { listTree } from "../../src/material/tree.js";
import { deleted, file } from "./returned/rig.js";
import { folderWith, write } from "./tree.js";

const SETTINGS = ["user.name=t", "user.email=t@example.com", "protocol.file.allow=always"].flatMap((set) => [
  "-c",
  set,
]);

function git(cwd: string, command: string, input?: Buffer) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...SETTINGS, ...command.split(" ")], { cwd, env, input, stdio: "pipe" }).toString();
}

function repository(path: string, flags = "-q") {
  write(path, { "a.txt": "a\n", "pkg/logo.bin": "a\0b", "pkg/old.bin": "\0" });
  for (const command of [`init ${flags}`, "add .", "commit -m one", "tag v1"]) git(path, command);
  return path;
}

/** A repository with a submodule, and a linked worktree beside it and one in it. */
function family() {
  const root = folderWith();
  const main = repository(join(root, "main"));
  git(main, `submodule add ${repository(join(root, "lib"))} vendor/lib`);
  for (const command of ["commit -m two", "worktree add ../linked", "worktree add inner"]) git(main, command);
  git(join(root, "linked"), "submodule update --init");
  return root;
}

const list = (path: string) => listTree({ path, name: "." });

test("git sees in a copy of each checkout what it sees in the original", async () => {
  const root = family();
  write(root, { "linked/a.txt": "changed\n", "linked/staged": "" });
  git(join(root, "linked"), "add staged");
  const view = (cwd: string) => ["status --short --branch", "log --oneline", "describe --tags"].map((c) => git(cwd, c));
  const places = [
    ["linked", "."],
    ["linked", "vendor/lib"],
    ["main/vendor/lib", "."],
    ["main/inner", "."],
    ["main", "inner"],
    ["main", "vendor/lib"],
  ];
  const copies = [];
  for (const [top, inside] of places) {
    const copy = folderWith();
    await takeSnapshot(await list(join(root, top)), copy);
    copies.push({ cwd: join(copy, inside), wanted: view(join(root, top, inside)) });
  }
  renameSync(root, join(folderWith(), "gone"));
  for (const { cwd, wanted } of copies) {
    expect(view(cwd)).toEqual(wanted);
    expect(git(cwd, "commit --allow-empty -m more")).toContain("more");
  }
});

test("a worktree brings nothing of its neighbours, and its credentials are found", async () => {
  const root = family();
  git(join(root, "main"), "remote add origin https://token0123456789@example.com/a.git");
  const tree = await list(join(root, "main/inner"));
  expect(tree.entries.filter(({ path }) => /worktrees|modules\/|common\/index/.test(path))).toEqual([]);
  expect([...secretsOf(tree).entries].map(({ path }) => path)).toContain(".git/common/config");
});

test("a .git file gets no repository that does not name its checkout", async () => {
  const root = family();
  write(root, { "forged/commondir": "../main/.git\n", "forged/gitdir": `${root}/stranger/.git\n`, "forged/HEAD": "" });
  mkdirSync(join(root, "stranger"));
  for (const target of ["main/.git", "main/.git/worktrees/linked", "main/.git/modules/vendor/lib", "forged"]) {
    writeFileSync(join(root, "stranger/.git"), `gitdir: ../${target}\n`);
    expect(await list(join(root, "stranger"))).toMatchObject({
      entries: [{ path: ".git", kind: "file" }],
      left_out: [{ file: ".git", reason: expect.stringContaining("does not name this checkout") }],
    });
  }
});

test.each(["sha1", "sha256"])("git applies a binary patch anywhere in a %s repository", async (format) => {
  const root = folderWith();
  git(repository(join(root, "main"), `--object-format=${format}`), "worktree add ../linked");
  for (const checkout of [join(root, "main"), join(root, "linked")]) {
    const { tree } = await takeSnapshot(await list(join(checkout, "pkg")), folderWith());
    const changes = Readable.from(encodeEntries([file("logo.bin", "c\0d"), file("new.bin", "\0"), deleted("old.bin")]));
    const returned = await receiveChanges(changes, tree, { folder: folderWith(), withBytes: true });
    const patch = new PassThrough();
    const [bytes] = await Promise.all([buffer(patch), writePatch(returned, patch)]);
    git(checkout, "apply --directory pkg", bytes);
    expect(readFileSync(join(checkout, "pkg/logo.bin"), "utf8")).toBe("c\0d");
    expect(git(checkout, "status --short")).toBe(" M pkg/logo.bin\n D pkg/old.bin\n?? pkg/new.bin\n");
  }
});
