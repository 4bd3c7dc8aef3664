// The host's own copy of a tree. What the container is given, what the record says of it, and what patches and
// citations are made from are all this copy, so they agree whatever happens to the user's folder meanwhile.
import { createHash } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, readSync, realpathSync } from "node:fs";
import { dirname, posix, resolve } from "node:path";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { systemCode } from "../contract/errors.js";
import type { ListedFile, SentEntry, Tree, TreeEntry } from "../contract/tree.js";
import { encodeEntries, fsPath, manifestHash, type Outgoing, pathText } from "../contract/tree-stream.js";
import { Pace } from "../host/pace.js";
import { cannotStage, removeFolder } from "../host/staging.js";
import { type Layout, layoutFor } from "./layout.js";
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

/**
 * Copies and hashes in one pass into `folder`, an empty staging folder. If it fails, the folder is removed.
 * Only a tree that `isPacked` may lack the folders above its entries.
 */
export async function takeSnapshot(
  tree: Tree,
  folder: string,
  signal?: AbortSignal,
  { isPacked = false } = {},
): Promise<Snapshot> {
  const copy: Tree = { ...tree, entries: [], left_out: [...tree.left_out] };
  const manifest: TreeEntry[] = [];
  const layout = layoutFor(tree, folder, isPacked);
  const sources = new Sources();
  try {
    const pace = new Pace(signal);
    for (const entry of tree.entries) {
      if (pace.due) await pace.pause();
      const { path } = entry;
      if (entry.kind !== "file") {
        layout.add(entry);
        manifest.push(
          entry.kind === "link"
            ? { path, kind: "link", target: entry.target }
            : { path, kind: "folder", mode: entry.mode },
        );
        copy.entries.push(entry);
        continue;
      }
      const chunks = sources.open(entry);
      if (chunks instanceof Error) {
        copy.left_out.push(unreadable(posix.join(tree.name ?? ".", path), chunks));
        continue;
      }
      const place = layout.startFile(entry);
      const { bytes, sha256 } = await copyAndHash(chunks, layout, pace);
      manifest.push({ path, kind: "file", mode: entry.mode, bytes, sha256 });
      copy.entries.push({ path, kind: "file", mode: entry.mode, modified_ms: entry.modified_ms, bytes, ...place });
    }
    layout.flush();
  } catch (error) {
    layout.close();
    await removeFolder(folder);
    signal?.throwIfAborted();
    throw systemCode(error) ? cannotStage(dirname(folder), error) : error;
  } finally {
    sources.close();
    layout.close();
  }
  return { tree: copy, manifest, sha256: manifestHash(manifest), remove: () => removeFolder(folder) };
}

async function copyAndHash(chunks: Iterable<Buffer>, to: Layout, pace: Pace) {
  const hash = createHash("sha256");
  let bytes = 0;
  for (const chunk of chunks) {
    to.write(chunk);
    hash.update(chunk);
    bytes += chunk.length;
    if (pace.due) await pace.pause();
  }
  return { bytes, sha256: hash.digest("hex") };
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

/** Opens the listed files in turn, and follows no link that has taken the place of one, or of its folder, since. */
class Sources {
  readonly #buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  #descriptor: number | undefined;
  #checkedFolder: string | undefined;

  /** Each chunk is overwritten by the next. */
  open({ source, offset, bytes }: ListedFile): Iterable<Buffer> | Error {
    this.close();
    if (typeof source !== "string") return [source];
    try {
      this.#descriptor = openSync(fsPath(source), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      const stats = fstatSync(this.#descriptor);
      if (!stats.isFile() || !this.#isReal(dirname(source))) throw new Error("something else has taken its place");
      return chunksOf(this.#descriptor, offset ?? 0, offset === undefined ? stats.size : bytes, () => this.#buffer);
    } catch (error) {
      return error as Error;
    }
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #isReal(folder: string): boolean {
    if (folder === this.#checkedFolder) return true;
    if (pathText(realpathSync.native(fsPath(folder), "buffer")) !== resolve(folder)) return false;
    this.#checkedFolder = folder;
    return true;
  }
}

/** Stops after `size` bytes, so that a file that keeps growing has an end. */
function* chunksOf(
  descriptor: number,
  start: number,
  size: number,
  bufferFor: (bytes: number) => Buffer,
): Generator<Buffer> {
  for (let done = 0; done < size; ) {
    const wanted = Math.min(size - done, CHUNK_BYTES);
    const buffer = bufferFor(wanted);
    const count = readSync(descriptor, buffer, 0, wanted, start + done);
    if (count === 0) return;
    done += count;
    yield buffer.subarray(0, count);
  }
}

/** A small file's bytes, wherever they lie. A stream for each of many would cost ten times as much. */
export function readWhole(file: ListedFile): Buffer {
  return Buffer.concat([...chunksOfCopy(file)]);
}

function* chunksOfCopy({ source, offset = 0, bytes }: ListedFile): Generator<Buffer> {
  if (typeof source !== "string") return yield source;
  const descriptor = openSync(fsPath(source), constants.O_RDONLY | constants.O_NOFOLLOW);
  try {
    yield* chunksOf(descriptor, offset, bytes, Buffer.allocUnsafe);
  } finally {
    closeSync(descriptor);
  }
}
