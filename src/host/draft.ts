// A file is written under another name and then takes its place, so that a reader finds all of it or what was there.
import { randomUUID } from "node:crypto";
import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  lstatSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { systemCode } from "../contract/errors.js";

const CHUNK_BYTES = 2 ** 20;

/** What `rename` answers for a file that is mounted on its own, or whose folder is someone else's. */
const PLACE_IS_FIXED = new Set(["EBUSY", "EXDEV", "EACCES", "EPERM", "EROFS"]);

export function draftName(): string {
  return `.porthole-${randomUUID().slice(0, 8)}.part`;
}

/** The next content of a regular file. The caller calls `close`, whether or not it has come to `commit`. */
export class Draft {
  readonly #path: string;
  readonly #file: number;
  /** A second Ctrl-C ends the process without unwinding anything. */
  readonly #remove = () => rmSync(this.#path, { force: true });

  constructor(private readonly target: string) {
    const old = lstatSync(target, { throwIfNoEntry: false });
    if (old) accessSync(target, constants.W_OK);
    this.#path = join(old && !isWritable(dirname(target)) ? tmpdir() : dirname(target), draftName());
    this.#file = openSync(this.#path, "wx+", old ? 0o600 : 0o666);
    process.once("exit", this.#remove);
  }

  write(content: string | Buffer): void {
    writeFileSync(this.#file, content);
  }

  commit(): void {
    const old = lstatSync(this.target, { throwIfNoEntry: false });
    if (old && dirname(this.#path) === dirname(this.target)) fchmodSync(this.#file, old.mode & 0o777);
    // Some file systems say only now that they are full.
    fsyncSync(this.#file);
    try {
      renameSync(this.#path, this.target);
    } catch (error) {
      if (!old || !PLACE_IS_FIXED.has(systemCode(error) ?? "")) throw error;
      overwrite(this.target, this.#file);
    }
  }

  close(): void {
    process.off("exit", this.#remove);
    closeSync(this.#file);
    this.#remove();
  }
}

/** The part beyond the old end goes first, since only it needs room, and it can be taken back. */
function overwrite(target: string, from: number): void {
  const to = openSync(target, constants.O_WRONLY | constants.O_NOFOLLOW);
  const [oldBytes, newBytes] = [fstatSync(to).size, fstatSync(from).size];
  let keptBytes = oldBytes;
  try {
    copyRange(from, to, oldBytes, newBytes);
    copyRange(from, to, 0, Math.min(oldBytes, newBytes));
    keptBytes = newBytes;
  } finally {
    ftruncateSync(to, keptBytes);
    closeSync(to);
  }
}

function copyRange(from: number, to: number, start: number, end: number): void {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let at = start; at < end; ) {
    at += writeSync(to, chunk, 0, readSync(from, chunk, 0, Math.min(CHUNK_BYTES, end - at), at), at);
  }
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
