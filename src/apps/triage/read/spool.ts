import { randomUUID } from "node:crypto";
import { closeSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { messageOf, PortholeError } from "../../../contract/errors.js";
import { descriptorChunks, type Source } from "./source.js";

/** Gives a copy's room back once nothing can read it, which matters in a server that runs for long. */
const unused = new FinalizationRegistry<number>((fd) => closeSync(fd));

/** Makes a stream readable more than once. The copy loses its name before the first byte, so it never outlasts the process. */
export async function spool(file: string, stream: Readable, signal?: AbortSignal): Promise<Source & { fd: number }> {
  const path = join(tmpdir(), `porthole-${randomUUID()}`);
  let opened: number | undefined;
  try {
    const fd = openSync(path, "wx+", 0o600);
    opened = fd;
    unlinkSync(path);
    let bytes = 0;
    for await (const chunk of signal ? addAbortSignal(signal, stream) : stream) {
      writeFileSync(fd, chunk);
      bytes += Buffer.byteLength(chunk);
    }
    const chunks: Source["chunks"] = (offset) => descriptorChunks(fd, offset, bytes);
    unused.register(chunks, fd);
    return { file, fd, bytes, modifiedMs: Date.now(), chunks };
  } catch (error) {
    if (opened !== undefined) closeSync(opened);
    signal?.throwIfAborted();
    if (stream.errored === error) throw error;
    throw new PortholeError(
      "input",
      `Cannot keep a copy of ${file} in ${tmpdir()}: ${messageOf(error)}`,
      "Point TMPDIR at a folder with enough room, or save the log and name the file.",
    );
  }
}
