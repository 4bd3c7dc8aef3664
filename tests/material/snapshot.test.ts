import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { PassThrough } from "node:stream";
import { describe, expect, it } from "vitest";
import { makeStagingFolder } from "../../src/host/staging.js";
import { type Snapshot, sendSnapshot, takeSnapshot } from "../../src/material/snapshot.js";
import { listTree, treeBytes } from "../../src/material/tree.js";
import { citedLines } from "../../src/material/views.js";
import { makeWorkspace } from "../../src/worker/workspace.js";
import { awkwardFolder, describeFolder } from "./exact-tree.js";
import { folderWith } from "./tree.js";

const list = (path: string, only?: string[], options = {}) => listTree({ path, name: "pkg", only }, options);
const pathsOf = async (...args: Parameters<typeof list>) => (await list(...args)).entries.map(({ path }) => path);
const staging = () => makeStagingFolder({ XDG_CACHE_HOME: folderWith() });

async function deliver(snapshot: Snapshot, slice: string, withBytes: boolean) {
  const [pipe, workspace] = [new PassThrough(), folderWith()];
  const [made] = await Promise.all([
    makeWorkspace(pipe, { slice, workspace }),
    sendSnapshot(snapshot, pipe, { withBytes }),
  ]);
  return { ...made, workspace };
}

describe("listing a tree", () => {
  it("leaves out the runs directory, a .porthole with nothing else, special files and what the job ignores", async () => {
    const root = folderWith({ ".porthole/runs/1": "", "a.log": "", "b/c.log": "", "b/d": "", "out/e": "" });
    execFileSync("mkfifo", [`${root}/pipe`]);
    const options = { exclude: [`${root}/.porthole/runs`], ignore: ["pkg/b/*.log", "out/"] };
    expect(await pathsOf(root, undefined, options)).toEqual(["a.log", "b", "b/d"]);
    expect((await list(root)).left_out).toEqual([{ file: "pkg/pipe", reason: "a FIFO, not a regular file" }]);
    writeFileSync(`${root}/.porthole/job.yaml`, "");
    expect(await pathsOf(root, [".porthole"], options)).toEqual([".porthole", ".porthole/job.yaml"]);
  });

  it("takes only the named parts, and never goes through a link to reach one", async () => {
    const root = folderWith({ "a/b/c": "", "a/b/d": "", "a/e": "", "f/g/h": "", "f/i": "" });
    symlinkSync("f", `${root}/link`);
    expect(await pathsOf(root, ["a/b/c", "f/g/h", "f", "link/i"])).toEqual(
      "a a/b a/b/c f f/g f/g/h f/i link".split(" "),
    );
    expect((await list(root, ["gone"])).left_out).toMatchObject([{ file: "pkg/gone", required: true }]);
    await expect(list(root, ["a/../.."])).rejects.toThrow("not a path within");
    await expect(list(`${root}/link`)).rejects.toThrow("no longer a folder");
  });

  it("counts whole pages", async () => {
    expect(treeBytes(await list(folderWith({ a: "x", b: "x".repeat(4097) })))).toBe(3 * 4096 + 2 * 1024);
  });
});

describe("a snapshot", () => {
  it.each([true, false])("becomes an exact workspace, with its bytes on the stream: %s", async (withBytes) => {
    const [root, folder] = [awkwardFolder(), staging()];
    const before = describeFolder(root);
    const snapshot = await takeSnapshot(await list(root), folder);
    writeFileSync(`${root}/bom.txt`, "edited since");
    const made = await deliver(snapshot, withBytes ? "/nowhere" : folder, withBytes);

    expect(describeFolder(made.workspace)).toEqual(before);
    expect(statSync(`${made.workspace}/bom.txt`).mtimeMs).toBeCloseTo(1_000_000_000_123, 2);
    expect(made).toMatchObject({ manifest: snapshot.manifest, sha256: snapshot.sha256 });
    expect([statSync(dirname(folder)).mode & 0o777, statSync(`${folder}/secret.env`).mode & 0o777]).toEqual([
      0o700, 0o644,
    ]);
    await snapshot.remove();
    expect(existsSync(folder)).toBe(false);
  });

  it("of a large tree is one file, from which come the same workspace, the same bytes and a second snapshot", async () => {
    const [root, folder] = [awkwardFolder(), staging()];
    const tree = await list(root);
    // Files that have gone since the listing make it large, and cost no time.
    const gone = { path: "gone", kind: "file", mode: 0o644, bytes: 1, modified_ms: 0, source: `${root}/gone` };
    const snapshot = await takeSnapshot({ ...tree, entries: [...tree.entries, ...Array(1000).fill(gone)] }, folder);
    expect(readdirSync(folder)).toEqual(["tree.pack"]);
    for (const withBytes of [true, false]) {
      const made = await deliver(snapshot, withBytes ? "/nowhere" : folder, withBytes);
      expect([describeFolder(made.workspace), made.sha256]).toEqual([describeFolder(root), snapshot.sha256]);
    }
    expect(await citedLines(snapshot.tree, ["latin.txt:1", "latin.txt:2"])).toMatchObject([{ text: "café\n" }]);
    expect((await takeSnapshot(snapshot.tree, staging())).sha256).toBe(snapshot.sha256);
  });

  it("has another hash than a workspace that was made from other bytes", async () => {
    const snapshot = await takeSnapshot(await list(folderWith({ a: "one" })), staging());
    expect((await deliver(snapshot, folderWith({ a: "one" }), false)).sha256).toBe(snapshot.sha256);
    expect((await deliver(snapshot, folderWith({ a: "two" }), false)).sha256).not.toBe(snapshot.sha256);
  });

  it("takes files as they are by then, and follows no link that has replaced a file or a folder", async () => {
    const [root, outside] = [folderWith({ "d/f": "", f: "", gone: "", grown: "1" }), folderWith({ f: "private" })];
    const tree = await list(root);
    renameSync(`${root}/d`, `${root}/moved`);
    symlinkSync(outside, `${root}/d`);
    for (const name of ["f", "gone"]) rmSync(`${root}/${name}`);
    symlinkSync(`${outside}/f`, `${root}/f`);
    writeFileSync(`${root}/grown`, "123");

    const folder = staging();
    const snapshot = await takeSnapshot(tree, folder);
    expect(snapshot.manifest).toMatchObject([{ path: "d" }, { path: "grown", bytes: 3 }]);
    expect(readFileSync(`${folder}/grown`, "utf8")).toBe("123");
    expect(snapshot.tree.left_out.map(({ file, required }) => [file, required])).toEqual([
      ["pkg/d/f", true],
      ["pkg/f", true],
      ["pkg/gone", undefined],
    ]);
  });

  it("leaves nothing when it is cancelled or cannot be written", async () => {
    const tree = await list(folderWith({ a: "", b: "" }));
    const [cancelled, blocked] = [staging(), staging()];
    await expect(takeSnapshot(tree, cancelled, AbortSignal.abort(new Error("stop")))).rejects.toThrow("stop");
    mkdirSync(`${blocked}/b`);
    await expect(takeSnapshot(tree, blocked)).rejects.toThrow("Cannot stage files");
    expect([cancelled, blocked].filter(existsSync)).toEqual([]);
  });
});
