import { read } from "node:fs";
import { promisify } from "node:util";
import { messageOf, systemCode } from "../../../contract/errors.js";
import { openFound } from "../../../material/walk.js";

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

const CHUNK_BYTES = 1024 * 1024;

const readAt = promisify(read);

/** Fills one buffer while the other is in use. */
export async function* descriptorChunks(fd: number, offset: number, end: number): AsyncGenerator<Buffer> {
  const size = Math.min(CHUNK_BYTES, Math.max(0, end - offset));
  const fill = (buffer: Buffer, at: number): Promise<Buffer | Error> =>
    readAt(fd, buffer, 0, Math.max(0, Math.min(size, end - at)), at).then(
      ({ bytesRead }) => buffer.subarray(0, bytesRead),
      (error: Error) => error,
    );
  let [front, back] = [Buffer.allocUnsafe(size), Buffer.allocUnsafe(size)];
  let pending = fill(front, offset);
  try {
    for (let at = offset; ; [front, back] = [back, front]) {
      const chunk = await pending;
      if (chunk instanceof Error) throw chunk;
      if (chunk.length === 0) return;
      at += chunk.length;
      pending = fill(back, at);
      yield chunk;
    }
  } finally {
    // The descriptor must outlive the read that is under way.
    await pending;
  }
}

async function* fileChunks(path: string, offset: number, end: number): AsyncGenerator<Buffer> {
  const handle = await openFound(path);
  try {
    yield* descriptorChunks(handle.fd, offset, end);
  } finally {
    await handle.close();
  }
}

export function fileSource(file: string, path: string, bytes: number, modifiedMs: number): Source {
  return { file, path, bytes, modifiedMs, chunks: (offset) => fileChunks(path, offset, bytes) };
}

/** The name in reports of a file inside an archive. */
export function memberName(archive: Source, member: string): string {
  return [archive.file, ...member.split("/").filter((part) => !/^\.{0,2}$/.test(part))].join("/");
}

/** A file on disk, as if it ended after `bytes`. */
export function cutAt({ file, path = "", modifiedMs }: Source, bytes: number): Source {
  return fileSource(file, path, bytes, modifiedMs);
}

/** Why a source cannot be read. */
export function causeOf(error: unknown): string {
  const code = systemCode(error);
  if (code === "ENOENT") return "it does not exist";
  if (code === "EACCES") return "permission denied";
  return code?.startsWith("Z_") ? `its compressed data is damaged (${messageOf(error)})` : messageOf(error);
}
