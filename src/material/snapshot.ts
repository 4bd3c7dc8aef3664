// The host's own copy of a tree. What the container is given, what the record says of it, and what patches and
// citations are made from are all this copy, so they agree whatever happens to the user's folder meanwhile.
import { createHash } from "node:crypto";
import {
  chmodSync,
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  realpathSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, posix, resolve } from "node:path";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { systemCode } from "../contract/errors.js";
import type { ListedEntry, ListedFile, SentEntry, Tree, TreeEntry } from "../contract/tree.js";
import { encodeEntries, fsPath, manifestHash, type Outgoing, pathText } from "../contract/tree-stream.js";
import { Pace } from "../host/pace.js";
import { cannotStage, removeFolder } from "../host/staging.js";
import { unreadable } from "./tree.js";

const CHUNK_BYTES = 256 * 1024;

export interface Snapshot {
  /** Its sources lie in the copy, and `left_out` also has the files that could not be copied. */
  tree: Tree;
  manifest: TreeEntry[];
  sha256: string;
  /** It is idempotent, and never rejects. */
  remove(): Promise<void>;
}

/** Copies and hashes in one pass into `folder`, an empty staging folder. If it fails, the folder is removed. */
export async function takeSnapshot(tree: Tree, folder: string, signal?: AbortSignal): Promise<Snapshot> {
  const copy: Tree = { name: tree.name, entries: [], left_out: [...tree.left_out] };
  const manifest: TreeEntry[] = [];
  try {
    const pace = new Pace(signal);
    const sources = new Sources();
    for (const entry of tree.entries) {
      if (pace.due) await pace.pause();
      const { path } = entry;
      const place = `${folder}/${path}`;
      if (entry.kind === "folder") {
        mkdirSync(fsPath(place));
        chmodSync(fsPath(place), 0o755);
        manifest.push({ path, kind: "folder", mode: entry.mode });
        copy.entries.push(entry);
      } else if (entry.kind === "link") {
        symlinkSync(fsPath(entry.target), fsPath(place));
        manifest.push({ path, kind: "link", target: entry.target });
        copy.entries.push(entry);
      } else {
        const chunks = sources.open(entry.source);
        if (chunks instanceof Error) copy.left_out.push(unreadable(posix.join(tree.name ?? ".", path), chunks));
        else {
          const { bytes, sha256 } = await writeCopy(place, entry, chunks, pace);
          manifest.push({ path, kind: "file", mode: entry.mode, bytes, sha256 });
          copy.entries.push({ ...entry, bytes, source: place });
        }
      }
    }
  } catch (error) {
    await removeCopy(folder, copy.entries);
    signal?.throwIfAborted();
    throw systemCode(error) ? cannotStage(dirname(folder), error) : error;
  }
  let removed: Promise<void> | undefined;
  const remove = () => (removed ??= removeCopy(folder, copy.entries));
  return { tree: copy, manifest, sha256: manifestHash(manifest), remove };
}

/** Writes the entries for the worker's `makeWorkspace`, and ends `to`. */
export function sendSnapshot({ tree }: Snapshot, to: Writable, { withBytes }: { withBytes: boolean }): Promise<void> {
  function* outgoing(): Generator<Outgoing> {
    for (const entry of tree.entries) {
      if (entry.kind !== "file") yield { header: entry satisfies SentEntry };
      else {
        const { source, ...header } = entry;
        yield { header, body: withBytes ? { length: entry.bytes, chunks: chunksOfCopy(entry) } : undefined };
      }
    }
  }
  return pipeline(encodeEntries(outgoing()), to);
}

/** Opens the listed files, and follows no link that has taken the place of one, or of its folder, since. */
class Sources {
  readonly #buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  #checkedFolder: string | undefined;

  /** The file is closed when its chunks have been read. Each chunk is overwritten by the next. */
  open(source: string | Buffer): Iterable<Buffer> | Error {
    if (typeof source !== "string") return [source];
    let descriptor: number | undefined;
    try {
      descriptor = openSync(fsPath(source), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      const stats = fstatSync(descriptor);
      if (!stats.isFile() || !this.#isReal(dirname(source))) throw new Error("something else has taken its place");
      return chunksOf(descriptor, stats.size, () => this.#buffer);
    } catch (error) {
      if (descriptor !== undefined) closeSync(descriptor);
      return error as Error;
    }
  }

  #isReal(folder: string): boolean {
    if (folder === this.#checkedFolder) return true;
    if (pathText(realpathSync.native(fsPath(folder), "buffer")) !== resolve(folder)) return false;
    this.#checkedFolder = folder;
    return true;
  }
}

/** Stops at `size`, so that a file that keeps growing has an end, and closes the file. */
function* chunksOf(descriptor: number, size: number, bufferFor: (bytes: number) => Buffer): Generator<Buffer> {
  try {
    for (let left = size; left > 0; ) {
      const wanted = Math.min(left, CHUNK_BYTES);
      const buffer = bufferFor(wanted);
      const count = readSync(descriptor, buffer, 0, wanted, null);
      if (count === 0) return;
      left -= count;
      yield buffer.subarray(0, count);
    }
  } finally {
    closeSync(descriptor);
  }
}

function* chunksOfCopy({ source, bytes }: ListedFile): Generator<Buffer> {
  yield* typeof source === "string" ? chunksOf(openSync(fsPath(source), "r"), bytes, Buffer.allocUnsafe) : [source];
}

async function writeCopy(place: string, { mode }: ListedFile, chunks: Iterable<Buffer>, pace: Pace) {
  const hash = createHash("sha256");
  let bytes = 0;
  const descriptor = openSync(fsPath(place), "wx");
  try {
    // The container's user is nobody on this machine, and must be able to read it.
    fchmodSync(descriptor, mode & 0o100 ? 0o755 : 0o644);
    for (const chunk of chunks) {
      writeFileSync(descriptor, chunk);
      hash.update(chunk);
      bytes += chunk.length;
      if (pace.due) await pace.pause();
    }
  } finally {
    closeSync(descriptor);
  }
  return { bytes, sha256: hash.digest("hex") };
}

/** Removing by the list takes a fraction of the time and memory that a recursive `rm` does. */
async function removeCopy(folder: string, entries: readonly ListedEntry[]): Promise<void> {
  const pace = new Pace();
  try {
    for (const { path, kind } of entries.toReversed()) {
      if (pace.due) await pace.pause();
      (kind === "folder" ? rmdirSync : unlinkSync)(fsPath(`${folder}/${path}`));
    }
  } catch {
    // What the list does not account for goes with the folder.
  }
  await removeFolder(folder);
}
