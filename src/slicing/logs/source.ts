import { close, constants, fstat, open, read } from "node:fs";
import { promisify } from "node:util";

/** One log, which can be read any number of times. */
export interface Source {
  file: string;
  path?: string;
  member?: string;
  /** Its size when it was found. What is appended later is not read, so that every pass sees the same lines. */
  bytes: number;
  modifiedMs: number;
  /** The stored bytes from `offset` on. A chunk is valid until the next one is asked for. */
  chunks(offset: number): AsyncGenerator<Buffer>;
}

/** The bytes are not text. This is no failure when the file merely lay in a folder of logs. */
export class NotText extends Error {}

const CHUNK_BYTES = 512 * 1024;

export async function* descriptorChunks(fd: number, offset: number, end: number): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, Math.max(0, end - offset)));
  for (let at = offset; at < end; ) {
    const { bytesRead } = await promisify(read)(fd, buffer, 0, Math.min(buffer.length, end - at), at);
    if (bytesRead === 0) return;
    at += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

export async function* fileChunks(path: string, offset: number, end: number): AsyncGenerator<Buffer> {
  // Without O_NONBLOCK, a pipe that has taken the file's place would hang the run.
  const fd = await promisify(open)(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    if (!(await promisify(fstat)(fd)).isFile()) throw new Error("it is not a regular file");
    yield* descriptorChunks(fd, offset, end);
  } finally {
    await promisify(close)(fd);
  }
}

export function fileSource(file: string, path: string, bytes: number, modifiedMs: number): Source {
  return { file, path, bytes, modifiedMs, chunks: (offset) => fileChunks(path, offset, bytes) };
}
