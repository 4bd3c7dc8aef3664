import { pipeline, Readable } from "node:stream";
import { messageOf } from "../../../contract/errors.js";
import { freeName } from "../../../material/names.js";
import { MAX_FILES } from "./limits.js";
import { memberName, type Source } from "./source.js";
import { spool } from "./spool.js";
import { type Chunks, unpackedStream } from "./stream.js";

export async function isTar(source: Source): Promise<boolean> {
  const { head, chunks } = await unpackedStream(source);
  await chunks.return(undefined);
  return head.toString("latin1", 257, 262) === "ustar";
}

/**
 * The files in a tar, packed or not. A tar can only be read from its start, so their bytes are copied, end to end,
 * into one file that has no name. Their own names are labels only. `damage` says why the rest could not be read.
 */
export async function tarEntries(
  archive: Source,
  signal?: AbortSignal,
): Promise<{ sources: Source[]; damage?: string }> {
  const members = new Map<string, { start: number; bytes: number; modifiedMs: number }>();
  let damage: string | undefined;
  async function* bodies(): Chunks {
    const entries = (await import("tar-stream")).default.extract();
    pipeline(Readable.from(copies((await unpackedStream(archive)).chunks)), entries as NodeJS.WritableStream, () => {});
    let start = 0;
    try {
      for await (const entry of entries) {
        const { name, type, mtime } = entry.header;
        const member = { start, bytes: 0, modifiedMs: mtime?.getTime() || archive.modifiedMs };
        // macOS adds a `._` file beside each one, for its attributes.
        if ((type === "file" || type === "contiguous-file") && !/(?:^|\/)\._/.test(name)) {
          members.set(freeName(name, members), member);
        }
        if (members.size > MAX_FILES) throw new Error(`it holds more than ${MAX_FILES} entries`);
        for await (const chunk of entry as AsyncIterable<Buffer>) {
          member.bytes += chunk.length;
          yield chunk;
        }
        start += member.bytes;
      }
    } catch (error) {
      damage = messageOf(error);
    }
  }
  const copy = await spool(archive.file, Readable.from(bodies()), signal);
  const sources = [...members].map(([member, { start, bytes, modifiedMs }]): Source => {
    const chunks = (offset: number): Chunks => firstBytes(copy.chunks(start + offset), bytes - offset);
    return { file: memberName(archive, member), path: archive.path, member, bytes, modifiedMs, chunks };
  });
  return { sources, damage };
}

async function* copies(chunks: Chunks): Chunks {
  for await (const chunk of chunks) yield Buffer.from(chunk);
}

async function* firstBytes(chunks: Chunks, bytes: number): Chunks {
  let left = bytes;
  for await (const chunk of chunks) {
    yield chunk.subarray(0, left);
    left -= chunk.length;
    if (left <= 0) return;
  }
}
