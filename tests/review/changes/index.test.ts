import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { changeSlicer } from "../../../src/apps/review/changes/index.js";
import { endLineOf, linesOf, type Slicing } from "../../../src/contract/slice.js";
import { FAKE_TOKEN, folderWith, numbered, write } from "../../material/tree.js";
import { gitIn, repository } from "./repository.js";

const windowsOf = ({ slices }: Slicing) => slices.flatMap(({ windows }) => windows);
const requiredOf = ({ unread }: Slicing) =>
  Object.fromEntries(unread.map(({ file, required }) => [file, required ?? false]));

describe("a change", () => {
  it("is cut into hunks since the merge base, which can be read again", async () => {
    const lines = numbered(300);
    const repo = repository({ "a.js": lines.join("") });
    repo.git("checkout", "main");
    repo.commit({ "later.js": "later\n" });
    repo.git("checkout", "change");
    repo.commit({ "a.js": lines.with(49, "one\n").with(59, "two\n").toSpliced(199, 1).join("") });

    const slicing = await repo.slice();
    expect(windowsOf(slicing).map((window) => [window.start_line, endLineOf(window), window.changed])).toEqual([
      [30, 80, [50, 60]],
      [179, 220, [199, 200]],
    ]);
    expect(slicing.slices[1]?.note).toBe("The change removed this text at line 200:\n- statement(200);");
    expect(slicing).toMatchObject({ unread: [], notes: [] });

    repo.commit({ "a.js": "rewritten\n" });
    const fresh = changeSlicer({ cwd: folderWith(), paths: [] });
    const again = await Promise.all(slicing.inputs.map((input) => fresh.read(input, { start_line: 50, end_line: 50 })));
    expect(again).toEqual([{ file: "a.js", start_line: 50, text: "one\n" }]);
  });

  it("reports secrets on changed lines only, and shows none", async () => {
    const repo = repository({ "a.js": `old("${FAKE_TOKEN}")\nswapped("${FAKE_TOKEN}")\n` });
    repo.commit({
      "a.js": `old("${FAKE_TOKEN}")\nswapped("${FAKE_TOKEN}2")\n`,
      "yarn.lock": FAKE_TOKEN,
      "a.png": `\0${FAKE_TOKEN}`,
    });
    const slicing = await repo.slice({}, 0);
    expect(slicing.findings?.map(({ file, line }) => `${file}:${line}`)).toEqual(["a.js:2", "a.png:1", "yarn.lock:1"]);
    expect(slicing.findings?.[0]).toMatchObject({
      rule: "secret",
      severity: "high",
      text: 'swapped("[REDACTED:github-token]")',
    });
    expect(JSON.stringify(await repo.slice())).not.toContain(FAKE_TOKEN);
  });

  it("lists all that it does not show, and requires what could be code", async () => {
    const repo = repository({ gone: "gone\n", "old.js": "moved\n", mode: "mode\n", emptied: "text\n" });
    rmSync(join(repo.root, "gone"));
    repo.git("mv", "old.js", "new.js");
    chmodSync(join(repo.root, "mode"), 0o755);
    symlinkSync("../elsewhere", join(repo.root, "link"));
    repo.commit({
      emptied: "",
      "logo.png": "\x89PNG\0",
      "package-lock.json": "{}\n",
      "nul.sh": "echo hi\n\0\n",
      "script.png": "#!/bin/sh\n\0",
      "wide.sh": Buffer.from("\xff\xfe\necho this runs\n", "latin1"),
      "app.min.js": "f();".repeat(5000),
      "huge.js": Buffer.alloc(17 * 2 ** 20, "x\n"),
    });
    repo.git("update-index", "--add", "--cacheinfo", `160000,${"a".repeat(40)},library`);
    repo.git("commit", "-m", "Add a submodule");

    const listed = ["gone", "new.js", "mode", "emptied", "link", "logo.png", "package-lock.json"];
    const required = ["nul.sh", "script.png", "wide.sh", "app.min.js", "huge.js", "library"];
    expect(requiredOf(await repo.slice())).toEqual(
      Object.fromEntries([...listed, ...required].map((file) => [file, required.includes(file)])),
    );
  });

  it("shows the edit in a renamed file, and all of one that takes a new role", async () => {
    const repo = repository({ "a.js": numbered(9).join(""), "notes.txt": "on: push\njobs: {}\n" });
    repo.git("rm", "a.js", "notes.txt");
    repo.commit({ "b.js": numbered(10).join(""), ".github/workflows/ci.yml": "on: push\njobs: {}\n" });
    expect(windowsOf(await repo.slice())).toMatchObject([
      { file: ".github/workflows/ci.yml", changed: [1, 2] },
      { file: "b.js", changed: [10] },
    ]);
  });

  it("keeps odd names, and is narrowed by paths from cwd", async () => {
    const names = ["--output=x", ":(exclude)a", 'd/é "q"\n.js', "d/ü.py"];
    const repo = repository();
    repo.commit(Object.fromEntries(names.map((name) => [name, `${name}\n`])));
    expect(await repo.reviewed()).toEqual(names);
    expect(await repo.reviewed({ cwd: join(repo.root, "d"), paths: ["."] })).toEqual(names.slice(2));
    expect(await repo.reviewed({ paths: ["**/*.py"] })).toEqual(["d/ü.py"]);
    await expect(repo.slice({ paths: ["typo"] })).rejects.toThrow("neither in HEAD nor in the change");
  });

  it("spends a short budget on code first, and requires the rest", async () => {
    const repo = repository();
    repo.commit({ "README.md": "Words\n", "z.js": "code\n" });
    expect(requiredOf(await repo.slice({}, 1))).toEqual({ "README.md": true });
  });

  it("says when it is empty, and when work is uncommitted", async () => {
    const repo = repository({ "a.js": "one\n", "crlf.js": "one\n" });
    write(repo.root, { "a.js": "edited\n", "crlf.js": "one\r\n" });
    expect(await repo.slice()).toMatchObject({
      slices: [],
      notes: ["Nothing has changed between main and HEAD.", "Uncommitted changes to a.js were not reviewed."],
    });
  });

  it("names the cause when there is nothing to compare with", async () => {
    const repo = repository();
    repo.commit({ a: "1\n" });
    const clone = folderWith();
    gitIn(clone, "clone", "--depth=1", "--no-single-branch", `file://${repo.root}`, ".");
    await expect(repo.slice({ cwd: clone, diff: "origin/main" })).rejects.toMatchObject({
      remedy: expect.stringContaining("--unshallow"),
    });
    await expect(repo.slice({ diff: "nope" })).rejects.toThrow("no commit named nope");
    await expect(repo.slice({ cwd: folderWith() })).rejects.toThrow("not in a git repository");
  });
});

describe("whole files", () => {
  it("are covered by overlapping windows, whatever an ignore file says", async () => {
    const lines = numbered(500);
    const cwd = folderWith({
      ".portholeignore": "*",
      "a.js": lines.join(""),
      ".env": `T=${FAKE_TOKEN}`,
      "node_modules/x/i.js": "x",
    });
    const slicing = await changeSlicer({ cwd, paths: [], windowChars: 1000 }).slice({});
    const windows = windowsOf(slicing).filter(({ file }) => file === "a.js");
    const shown = windows.flatMap((window) => linesOf(window));
    expect([...new Set(shown)]).toEqual(lines.map((line) => line.trim()));
    expect(shown.length).toBeGreaterThan(500);
    expect(windows.filter(({ text, changed }) => text.length > 1000 || changed)).toEqual([]);
    expect(slicing).toMatchObject({ findings: [{ file: ".env", line: 1 }], unread: [{ file: "node_modules" }] });
    expect((await changeSlicer({ cwd, paths: ["node_modules"] }).slice({})).slices).toHaveLength(1);
  });
});
