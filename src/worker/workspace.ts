// Makes the writable copy of the slice's tree.
import { createHash } from "node:crypto";
import {
  chmodSync,
  closeSync,
  futimesSync,
  lutimesSync,
  mkdirSync,
  openSync,
  readSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import type { Readable } from "node:stream";
import { WORKSPACE } from "../contract/protocol.js";
import type { SentEntry, TreeEntry } from "../contract/tree.js";
import { decodeEntries, fsPath, manifestHash, PACK } from "../contract/tree-stream.js";
import { SLICE } from "./mount.js";

const CHUNK_BYTES = 256 * 1024;

type SentFile = Extract<SentEntry, { kind: "file" }>;

/**
 * Takes the entries that `sendSnapshot` wrote. The manifest is of the bytes that were written here, so its hash shows
 * the lead that the workspace is its snapshot.
 */
export async function makeWorkspace(
  from: Readable,
  { slice, workspace } = { slice: SLICE, workspace: WORKSPACE },
): Promise<{ manifest: TreeEntry[]; sha256: string }> {
  const manifest: TreeEntry[] = [];
  const folders: Extract<SentEntry, { kind: "folder" }>[] = [];
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let pack: number | undefined;
  const umask = process.umask(0);
  try {
    for await (const { header, length, body } of decodeEntries(from)) {
      const entry = header as SentEntry;
      const { path } = entry;
      const place = fsPath(`${workspace}/${path}`);
      if (entry.kind === "folder") {
        mkdirSync(place, 0o700);
        folders.push(entry);
        manifest.push({ path, kind: "folder", mode: entry.mode });
      } else if (entry.kind === "link") {
        symlinkSync(fsPath(entry.target), place);
        setTime(place, entry.modified_ms);
        manifest.push({ path, kind: "link", target: entry.target });
      } else {
        const file = new NewFile(place, entry);
        if (length === entry.bytes) for await (const chunk of body) file.write(chunk);
        else if (entry.offset !== undefined) {
          pack ??= openSync(`${slice}/${PACK}`, "r");
          file.copy(pack, entry.offset, buffer);
        } else {
          const own = openSync(fsPath(`${slice}/${path}`), "r");
          file.copy(own, 0, buffer);
          closeSync(own);
        }
        manifest.push(file.close());
      }
    }
  } finally {
    process.umask(umask);
    if (pack !== undefined) closeSync(pack);
  }
  // Last, since a folder's mode may forbid writing in it, and each new entry changes its time.
  for (const { path, mode, modified_ms } of folders.reverse()) {
    const place = fsPath(`${workspace}/${path}`);
    setTime(place, modified_ms);
    chmodSync(place, mode);
  }
  return { manifest, sha256: manifestHash(manifest) };
}

class NewFile {
  readonly #descriptor: number;
  readonly #hash = createHash("sha256");
  #bytes = 0;

  constructor(
    place: string | Buffer,
    private readonly entry: SentFile,
  ) {
    this.#descriptor = openSync(place, "wx", entry.mode);
  }

  write(chunk: Buffer): void {
    writeFileSync(this.#descriptor, chunk);
    this.#hash.update(chunk);
    this.#bytes += chunk.length;
  }

  copy(from: number, start: number, buffer: Buffer): void {
    while (this.#bytes < this.entry.bytes) {
      const wanted = Math.min(buffer.length, this.entry.bytes - this.#bytes);
      const count = readSync(from, buffer, 0, wanted, start + this.#bytes);
      if (count === 0) return;
      this.write(buffer.subarray(0, count));
    }
  }

  close(): TreeEntry {
    const { path, mode, modified_ms } = this.entry;
    const time = seconds(modified_ms);
    futimesSync(this.#descriptor, time, time);
    closeSync(this.#descriptor);
    return { path, kind: "file", mode, bytes: this.#bytes, sha256: this.#hash.digest("hex") };
  }
}

function setTime(place: string | Buffer, modifiedMs: number | undefined): void {
  if (modifiedMs !== undefined) lutimesSync(place, seconds(modifiedMs), seconds(modifiedMs));
}

/**
 * Node rounds a time down to the microsecond, so this aims at the middle of the right one. It is a string because Node
 * takes a negative number to mean now.
 */
function seconds(ms: number): string {
  return String((Math.floor(ms * 1000 + 0.25) + 0.5) / 1e6);
}
