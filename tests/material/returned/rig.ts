import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { createWriteStream, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import type { Tree, TreeEntry } from "../../../src/contract/tree.js";
import { encodeEntries, fsPath, pathText } from "../../../src/contract/tree-stream.js";
import { type Returned, receiveChanges, writePatch } from "../../../src/material/returned/index.js";
import { ChangeWatch } from "../../../src/worker/changes.js";
import { folderWith } from "../tree.js";

export function treeAt(root: string, under = ""): Tree {
  const entries = readdirSync(fsPath(join(root, under)), "buffer").flatMap((name): Tree["entries"] => {
    const path = join(under, pathText(name));
    const source = join(root, path);
    const stats = lstatSync(fsPath(source));
    const mode = stats.mode & 0o777;
    if (stats.isDirectory()) return [{ path, kind: "folder", mode }, ...treeAt(root, path).entries];
    if (stats.isSymbolicLink())
      return [{ path, kind: "link", target: pathText(readlinkSync(fsPath(source), "buffer")) }];
    return [{ path, kind: "file", mode, bytes: stats.size, modified_ms: stats.mtimeMs, source }];
  });
  return { entries, left_out: [] };
}

const hashOf = (source: string | Buffer) =>
  createHash("sha256")
    .update(typeof source === "string" ? readFileSync(fsPath(source)) : source)
    .digest("hex");

/** What git keeps of a tree: for each file its content and whether it can be run, and for each link its target. */
export function leavesOf({ entries }: Tree): Map<string, string> {
  return new Map(
    entries
      .filter((entry) => entry.kind !== "folder")
      .map((entry) => [
        entry.path,
        entry.kind === "link" ? `-> ${entry.target}` : `${entry.mode & 0o100} ${hashOf(entry.source)}`,
      ]),
  );
}

export function copyOf(root: string): string {
  const copy = folderWith();
  execFileSync("cp", ["-a", `${root}/.`, copy]);
  return copy;
}

/** Does `edit` to a copy of `root`, and brings the changes back as a run would. */
export async function afterEditing(root: string, edit: (workspace: string) => void, withBytes = true) {
  const base = treeAt(root);
  const manifest = base.entries.map(
    (entry): TreeEntry => (entry.kind === "file" ? { ...entry, sha256: hashOf(entry.source) } : entry),
  );
  const workspace = copyOf(root);
  const watch = new ChangeWatch(workspace, manifest);
  edit(workspace);
  const wire = new PassThrough();
  const [returned] = await Promise.all([
    receiveChanges(wire, base, { folder: folderWith(), withBytes }),
    watch.send(wire, { withBytes }),
  ]);
  return { returned, workspace };
}

export const file = (path: string, content = "x", mode = 0o644) => ({
  header: { path, kind: "file", mode },
  body: { length: Buffer.byteLength(content), chunks: [Buffer.from(content)] },
});
export const link = (path: string, target: string) => ({ header: { path, kind: "link", target } });
export const folder = (path: string) => ({ header: { path, kind: "folder" } });
export const deleted = (path: string) => ({ header: { path, kind: "deleted" } });

/** What the host makes of entries that a worker sends about `root`. */
export function receive(entries: Parameters<typeof encodeEntries>[0], root = folderWith(), limits = {}) {
  const options = { folder: folderWith(), withBytes: true, ...limits };
  return receiveChanges(Readable.from(encodeEntries(entries)), treeAt(root), options);
}

export async function patchFile(returned: Returned) {
  const path = join(folderWith(), "changes.patch");
  await writePatch(returned, createWriteStream(path));
  return { path };
}

export function gitApply(root: string, ...args: string[]): void {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CEILING_DIRECTORIES: join(root, "..") };
  execFileSync("git", ["apply", ...args], { cwd: root, env, stdio: "pipe" });
}
