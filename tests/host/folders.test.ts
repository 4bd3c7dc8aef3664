import { spawnSync } from "node:child_process";
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeFolders } from "../../src/host/folders.js";
import { folderWith } from "../material/tree.js";

test("makes the folders above too, and tells whether the folder is new", () => {
  const root = folderWith({ file: "" });
  expect([makeFolders(join(root, "a/b"), 0o700), makeFolders(join(root, "a/b"))]).toEqual([true, false]);
  expect(statSync(join(root, "a")).mode & 0o777).toBe(0o700);
  expect(() => makeFolders(join(root, "file"))).toThrow("EEXIST");
});

const canMount = process.platform === "linux" && process.getuid?.() === 0;

test.runIf(canMount)("a read-only file system is named as the cause", () => {
  const folder = join(folderWith(), "mounted");
  mkdirSync(folder);
  const script = `
    import { createRunDirectory } from "./src/runs/store.ts";
    import { checkDestination } from "./src/host/destination.ts";
    for (const write of [createRunDirectory, checkDestination]) {
      try { write(process.argv[1] + "/a/b"); } catch (error) { console.log(error.message); }
    }`;
  const mount = 'mount -t tmpfs -o ro tmpfs "$0" && exec "$@" "$0"';
  const node = [process.execPath, "--import", "tsx", "--input-type=module", "--eval", script];
  const { stdout, stderr } = spawnSync("unshare", ["--mount", "sh", "-c", mount, folder, ...node]);
  expect(`${stdout}${stderr}`.trim().split("\n")).toEqual([
    `Cannot write to ${folder}/a/b: the file system is read-only.`,
    `Cannot write ${folder}/a/b: the file system is read-only.`,
  ]);
});
