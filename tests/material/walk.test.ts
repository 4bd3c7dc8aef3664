import { execFileSync } from "node:child_process";
import { renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { openFound, walk } from "../../src/material/walk.js";
import { folderWith } from "./tree.js";

const names = async (...args: Parameters<typeof walk>) => (await walk(...args)).files.map((file) => file.relative);

describe("walk", () => {
  it("lists files of any name in order, apart from what is excluded", async () => {
    const root = folderWith({
      b: "",
      "a/-x\n y": "",
      "a/é": "",
      ".git/c": "",
      "d/.porthole/c": "",
      "runs/c": "",
      "no/c": "",
    });
    const options = { exclude: [join(root, "runs")], skip: (relative: string) => relative === "no" };
    expect(await names(root, options)).toEqual(["a/-x\n y", "a/é", "b"]);
    expect(await names(join(root, "b"))).toEqual(["b"]);
  });

  it("follows only links to files among the inputs", async () => {
    const outside = folderWith({ canary: "x" });
    const root = folderWith({ file: "x", ".git/config": "x" });
    const links = {
      broken: "nowhere",
      config: ".git/config",
      inner: "file",
      loop: "loop",
      outer: join(outside, "canary"),
      up: ".",
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
    execFileSync("mkfifo", [join(root, "pipe")]);

    const { leftOut } = await walk(root);
    expect(leftOut.map(({ relative }) => relative)).toEqual(["broken", "config", "loop", "outer", "pipe", "up"]);
    expect(await names(root)).toEqual(["file", "inner"]);
    expect(await names(root, { within: [root, outside] })).toEqual(["file", "inner", "outer"]);
  });

  it.runIf(process.platform === "linux")("reports a name that it cannot open as unreadable", async () => {
    const root = folderWith();
    const path = Buffer.concat([Buffer.from(`${root}/caf`), Buffer.from([0xe9])]);
    writeFileSync(path, "x");
    expect((await walk(root)).leftOut).toMatchObject([{ reason: "its name is not valid UTF-8", unreadable: true }]);
    rmSync(path);
  });

  it("refuses a missing root and too many files", async () => {
    const root = folderWith({ a: "", b: "" });
    await expect(walk(join(root, "c"))).rejects.toThrow("does not exist");
    await expect(walk(root, { maxFiles: 1 })).rejects.toThrow("more than 1 files");
    expect(await names(root, { maxFiles: 2 })).toHaveLength(2);
  });
});

describe("openFound", () => {
  const swaps: Record<string, (root: string) => void> = {
    "a link": (root) => symlinkSync("../other/file", join(root, "dir/file")),
    "a FIFO": (root) => execFileSync("mkfifo", [join(root, "dir/file")]),
    "a linked folder": (root) => {
      renameSync(join(root, "dir"), join(root, "old"));
      symlinkSync("other", join(root, "dir"));
    },
  };

  it.each(Object.entries(swaps))("refuses %s that was swapped in", async (_, swap) => {
    const root = folderWith({ "dir/file": "x", "other/file": "canary" });
    const path = join(root, "dir/file");
    await (await openFound(path)).close();
    rmSync(path);
    swap(root);
    await expect(openFound(path)).rejects.toThrow(/ELOOP|no longer a regular file/);
  });
});
