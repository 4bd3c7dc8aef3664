import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmodSync, readFileSync, renameSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { checkOutFolder, saveFiles } from "../../../src/material/returned/index.js";
import { folderWith, numbered, write } from "../tree.js";
import { afterEditing, copyOf, gitApply, leavesOf, patchFile, treeAt } from "./rig.js";

describe("finding changes", () => {
  it("is not fooled by sizes, times or moved folders, and passes over a file that was only rewritten", async () => {
    const root = folderWith({ same: "1", hidden: "1", "a/f": "a", "b/f": "b", newest: "" });
    const edit = (copy: string) => {
      const { atime, mtime } = statSync(join(copy, "hidden"));
      write(copy, { same: "1", hidden: "2" });
      utimesSync(join(copy, "hidden"), atime, mtime);
      for (const [from, to] of ["at", "ba", "tb"]) renameSync(join(copy, from), join(copy, to));
    };
    const { returned } = await afterEditing(root, edit, false);
    expect(returned.changes).toEqual(["a/f", "b/f", "hidden"].map((path) => ({ path, change: "modified" })));
  });

  it("reads what the command locked", async () => {
    if (process.geteuid?.() === 0) {
      process.seteuid?.(65532);
      onTestFinished(() => process.seteuid?.(0));
    }
    const { returned, workspace } = await afterEditing(folderWith({ "dir/old": "1" }), (copy) => {
      write(copy, { "dir/new": "2" });
      for (const name of ["dir/new", "dir/old", "dir", "."]) chmodSync(join(copy, name), 0);
      expect(() => readFileSync(join(copy, "dir/new"))).toThrow("EACCES");
    });
    for (const name of [".", "dir"]) chmodSync(join(workspace, name), 0o700);
    const out = folderWith();
    await saveFiles(returned, out);
    expect(returned.changes).toEqual([{ path: "dir/new", change: "added" }]);
    expect(readFileSync(join(out, "dir/new"), "utf8")).toBe("2");
  });

  it("lists a pipe, a set-id bit and a file that is too large, and brings back the rest", async () => {
    const { returned } = await afterEditing(folderWith(), (copy) => {
      execFileSync("sh", ["-c", "mkfifo pipe; echo > suid; chmod 6777 suid; truncate -s 3G huge; mkdir empty"], {
        cwd: copy,
      });
    });
    expect(returned.refused).toEqual([
      { path: "huge", reason: expect.stringContaining("2 GB") },
      { path: "pipe", reason: expect.stringContaining("named pipe") },
      { path: "suid", reason: "its set-id bit was dropped" },
    ]);
    const out = folderWith();
    await saveFiles(returned, out);
    expect(treeAt(out).entries.map(({ path }) => path)).toEqual(["empty", "suid"]);
    expect(statSync(join(out, "suid")).mode & 0o7122).toBe(0o100);
  });
});

describe("a patch", () => {
  it("shows an edit of text as a hunk with context", async () => {
    const lines = numbered(20);
    const { returned } = await afterEditing(folderWith({ "src/a.js": lines.join("") }), (copy) =>
      write(copy, { "src/a.js": lines.with(9, "changed();\n").join("") }),
    );
    const patch = readFileSync((await patchFile(returned)).path, "utf8");
    expect(patch).toMatch(/^diff --git a\/src\/a.js b\/src\/a.js\nindex \w{40}\.\.\w{40} 100644\n--- a\/src\/a.js\n/);
    expect(patch).toContain(
      "@@ -7,7 +7,7 @@\n statement(7);\n statement(8);\n statement(9);\n-statement(10);\n+changed();\n",
    );
  });

  it("takes large files and texts with nothing in common, forwards and in reverse", async () => {
    const root = folderWith({ blob: randomBytes(5 << 20), text: numbered(30_000).join("") });
    const { returned, workspace } = await afterEditing(root, (copy) =>
      write(copy, { blob: Buffer.alloc(6 << 20, "text\n"), text: "other\n".repeat(30_000).trim() }),
    );
    const { path } = await patchFile(returned);
    const applied = copyOf(root);
    gitApply(applied, path);
    expect(leavesOf(treeAt(applied))).toEqual(leavesOf(treeAt(workspace)));
    gitApply(applied, "--reverse", path);
    expect(leavesOf(treeAt(applied))).toEqual(leavesOf(treeAt(root)));
  });
});

it("refuses an --out folder from which files could land in the input", () => {
  const top = folderWith({ "project/a": "", file: "" });
  const input = join(top, "project");
  symlinkSync(input, join(top, "alias"));
  const check = (name: string) => () => checkOutFolder(join(top, name), [input]);
  expect(check("project")).toThrow("is the input folder");
  write(input, { "src/a": "" });
  expect(check("alias/src")).toThrow("lies in the input folder");
  expect(check("alias/.git/hooks")).toThrow("lies in the input folder");
  expect(check("alias/new/deeper")).not.toThrow();
  expect(check(".")).toThrow("holds the input folder");
  expect(check("file")).toThrow("is not a folder");
  expect(check("project-out/new")).not.toThrow();
});
