// Finds what a command changed in its workspace, and sends it to the lead.
import { createHash } from "node:crypto";
import { chmodSync, closeSync, lstatSync, openSync, readdirSync, readlinkSync, readSync, type Stats } from "node:fs";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type ChangeHeader, MAX_RETURNED_BYTES } from "../contract/changes.js";
import type { TreeEntry } from "../contract/tree.js";
import { encodeEntries, fsPath, type Outgoing, pathText } from "../contract/tree-stream.js";

const CHUNK_BYTES = 256 * 1024;

type SendChanges = (to: Writable, options: { withBytes: boolean }) => Promise<void>;

/** A difference from the manifest, with the size of a file. */
interface Found {
  header: ChangeHeader;
  bytes?: number;
}

/**
 * Notes what is in `root`, which holds the tree of `manifest`. Call what this gives once every process of the command
 * is dead: it sends the changes, and ends `to`.
 */
export function watchChanges(root: string, manifest: readonly TreeEntry[]): SendChanges {
  const stamps = stampFiles(root, manifest);
  return (to, { withBytes }) => {
    const found = findChanges(root, manifest, stamps);
    return pipeline(encodeEntries(withBytes ? withBodies(root, found) : headersOf(found)), to);
  };
}

/** No program can set `ctime`. A write through a memory map may leave it alone, but making the map moves `atime`. */
function stampOf({ ino, size, mode, ctimeMs, atimeMs }: Stats): string {
  return `${ino} ${size} ${mode} ${ctimeMs} ${atimeMs}`;
}

/** A file that keeps its stamp is untouched. The newest files get none, since a write in the same clock tick would keep it. */
function stampFiles(root: string, manifest: readonly TreeEntry[]): Map<string, string> {
  const files = manifest
    .filter(({ kind }) => kind === "file")
    .flatMap(({ path }) => {
      try {
        return [{ path, stats: lstatSync(fsPath(`${root}/${path}`)) }];
      } catch {
        return [];
      }
    });
  const newestMs = files.reduce((newest, { stats }) => Math.max(newest, stats.ctimeMs), 0);
  return new Map(
    files.filter(({ stats }) => stats.ctimeMs < newestMs).map(({ path, stats }) => [path, stampOf(stats)]),
  );
}

function* findChanges(root: string, manifest: readonly TreeEntry[], stamps: Map<string, string>): Generator<Found> {
  const unseen = new Map(manifest.map((entry) => [entry.path, entry]));
  const listed = new Set<string>();

  function compare(path: string, stats: Stats, before: TreeEntry | undefined): ChangeHeader | undefined {
    const place = fsPath(`${root}/${path}`);
    if (stats.isDirectory()) return before?.kind === "folder" ? undefined : { path, kind: "folder" };
    if (stats.isSymbolicLink()) {
      const target = pathText(readlinkSync(place, "buffer"));
      return before?.kind === "link" && before.target === target ? undefined : { path, kind: "link", target };
    }
    if (!stats.isFile()) return { path, kind: "unsent", why: "special" };
    if (stamps.get(path) === stampOf(stats)) return undefined;
    allow(place, stats, 0o400);
    const same =
      before?.kind === "file" &&
      before.bytes === stats.size &&
      (before.mode & 0o100) === (stats.mode & 0o7100) &&
      before.sha256 === hashOf(place, stats.size);
    return same ? undefined : { path, kind: "file", mode: stats.mode & 0o7777 };
  }

  allow(root, lstatSync(root), 0o500);
  const pending = namesIn(root);
  listed.add("");
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    const before = unseen.get(path);
    unseen.delete(path);
    try {
      const place = fsPath(`${root}/${path}`);
      const stats = lstatSync(place);
      const header = compare(path, stats, before);
      if (stats.isDirectory()) {
        allow(place, stats, 0o500);
        for (const name of namesIn(place)) pending.push(`${path}/${name}`);
        listed.add(path);
      }
      if (header) yield { header, bytes: stats.size };
    } catch {
      yield { header: { path, kind: "unsent", why: "unreadable" } };
    }
  }
  for (const path of unseen.keys()) {
    if (listed.has(path.slice(0, Math.max(0, path.lastIndexOf("/"))))) yield { header: { path, kind: "deleted" } };
  }
}

/** Last first, so that a stack gives them in order. */
function namesIn(folder: string | Buffer): string[] {
  return readdirSync(folder, "buffer").map(pathText).sort().reverse();
}

/** The command ran as this user, so whatever it locked can be opened again. */
function allow(place: string | Buffer, { mode }: Stats, bits: number): void {
  if ((mode & bits) !== bits) chmodSync(place, mode | bits);
}

function hashOf(place: string | Buffer, bytes: number): string {
  const hash = createHash("sha256");
  for (const chunk of chunksOf(place, bytes)) hash.update(chunk);
  return hash.digest("hex");
}

function* chunksOf(place: string | Buffer, bytes: number): Generator<Buffer> {
  const fd = openSync(place, "r");
  try {
    for (let left = bytes; left > 0; ) {
      const chunk = Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES));
      const read = readSync(fd, chunk);
      if (read === 0) return;
      left -= read;
      yield chunk.subarray(0, read);
    }
  } finally {
    closeSync(fd);
  }
}

function* headersOf(found: Iterable<Found>): Generator<Outgoing> {
  for (const { header } of found) yield { header };
}

function* withBodies(root: string, found: Iterable<Found>): Generator<Outgoing> {
  let leftBytes = MAX_RETURNED_BYTES;
  for (const { header, bytes = 0 } of found) {
    if (header.kind !== "file") yield { header };
    else if (bytes > leftBytes) yield { header: { path: header.path, kind: "unsent", why: "too-large" } };
    else {
      leftBytes -= bytes;
      yield { header, body: { length: bytes, chunks: chunksOf(fsPath(`${root}/${header.path}`), bytes) } };
    }
  }
}
