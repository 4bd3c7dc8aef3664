import { once } from "node:events";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf, systemCode } from "../../../contract/errors.js";
import { OverLimit, unpackingRefusal } from "./limits.js";

type Unpack = (packed: AsyncIterable<Buffer>) => AsyncIterable<Uint8Array>;

/** Each is told by its first bytes, since names say little. */
const PACKERS: [start: RegExp, unpack: Unpack][] = [
  // biome-ignore lint/suspicious/noControlCharactersInRegex: this is gzip's signature.
  [/^\x1f\x8b/, gunzip],
  [/^\xfd7zXZ/, unxz],
  [/^\x28\xb5\x2f\xfd/, unzstd],
  [/^BZh[1-9]1AY&SY/, bunzip2],
];

/** Unpacking is fed in small pieces, so that a bomb is stopped before it fills the memory. */
const PIECE_BYTES = 4096;

/** The unpacked bytes, if `head` shows that `chunks` are packed. */
export function unpacked(head: Buffer, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> | undefined {
  const unpack = PACKERS.find(([start]) => start.test(head.toString("latin1", 0, 10)))?.[1];
  return unpack && withinLimits(unpack, chunks);
}

async function* withinLimits(unpack: Unpack, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [packedBytes, unpackedBytes] = [0, 0];
  async function* copies(): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      packedBytes += chunk.length;
      yield Buffer.from(chunk);
    }
  }
  try {
    for await (const chunk of unpack(copies())) {
      unpackedBytes += chunk.length;
      const refusal = unpackingRefusal(packedBytes, unpackedBytes);
      if (refusal) throw new OverLimit(refusal);
      yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    }
  } catch (cause) {
    if (cause instanceof OverLimit || systemCode(cause)?.startsWith("E")) throw cause;
    throw new Error(`its compressed data is damaged (${messageOf(cause)})`, { cause });
  }
}

function gunzip(packed: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  // The pipeline hands its error to the last stream, whose reader throws it.
  return pipeline(Readable.from(packed, { highWaterMark: 1 }), createGunzip({ chunkSize: 256 * 1024 }), () => {});
}

async function* unxz(packed: AsyncIterable<Buffer>): AsyncGenerator<Uint8Array> {
  const { XzReadableStream } = (await import("xz-decompress")).default;
  yield* new XzReadableStream(Readable.toWeb(Readable.from(packed, { objectMode: false })));
}

async function* unzstd(packed: AsyncIterable<Buffer>): AsyncGenerator<Uint8Array> {
  const ready: Uint8Array[] = [];
  const unpacker = new (await import("fzstd")).Decompress((chunk) => ready.push(chunk));
  for await (const piece of inPieces(packed)) {
    unpacker.push(piece);
    yield* ready.splice(0);
  }
  unpacker.push(new Uint8Array(), true);
  yield* ready;
}

async function* bunzip2(packed: AsyncIterable<Buffer>): AsyncGenerator<Uint8Array> {
  const ready: Uint8Array[] = [];
  const unpacker = (await import("unbzip2-stream")).default().on("data", (chunk) => ready.push(chunk));
  for await (const piece of inPieces(packed)) {
    unpacker.write(piece);
    yield* ready.splice(0);
  }
  await Promise.all([once(unpacker, "end"), unpacker.end()]);
  yield* ready;
}

async function* inPieces(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) yield chunk.subarray(at, at + PIECE_BYTES);
  }
}
