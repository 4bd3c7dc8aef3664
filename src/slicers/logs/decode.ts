import { isUtf8 } from "node:buffer";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { KEPT_LINE_BYTES, OverLimit, unpackingRefusal } from "./limits.js";
import { NotText, type Source } from "./source.js";

type Chunks = AsyncGenerator<Buffer>;

export interface Decoded {
  /** Text in an encoding that extends ASCII, without a byte order mark. */
  chunks: Chunks;
  /** Where the text starts in the stored bytes, if they are the text itself and so allow seeking. */
  offset?: number;
}

const SAMPLE_BYTES = 4096;
const OTHER_PACKERS = { xz: "\xfd7zXZ", zstd: "\x28\xb5\x2f\xfd", bzip2: "BZh91AY" };

/** Tells gzip and the encoding from the content, since names say little. */
export async function decode(source: Source): Promise<Decoded> {
  let [head, chunks] = await peek(source.chunks(0));
  const packed = head[0] === 0x1f && head[1] === 0x8b;
  if (packed) [head, chunks] = await peek(gunzip(chunks));
  const wide = utf16Of(head);
  if (wide) [head, chunks] = await peek(transcode(chunks, wide));
  const refusal = refusalOf(head);
  if (refusal) {
    await chunks.return(undefined);
    throw refusal;
  }
  const mark = head.toString("latin1", 0, 3) === "\xef\xbb\xbf" ? 3 : 0;
  return { chunks: skip(chunks, mark), offset: packed || wide ? undefined : mark };
}

/** One line, as UTF-8 where it is valid and else as Latin-1. A very long one loses its middle. */
export function decodeLine(bytes: Buffer, start: number, end: number): string {
  if (end - start <= KEPT_LINE_BYTES) return textOf(bytes, start, end);
  // Each cut takes the word that it falls in, so that no part of a character or of a secret is left.
  const half = KEPT_LINE_BYTES / 2;
  const headEnd = wordEdge(bytes, start + half - 1, -1);
  const tailStart = wordEdge(bytes, end - half, 1);
  return `${textOf(bytes, start, headEnd)} […] ${textOf(bytes, tailStart, end)}`;
}

function wordEdge(bytes: Buffer, from: number, step: number): number {
  let at = from;
  while (Math.abs(at - from) < 512 && (bytes[at] ?? 0) > 0x20) at += step;
  while (Math.abs(at - from) < 516 && ((bytes[at] ?? 0) & 0xc0) === 0x80) at += step;
  return at;
}

function textOf(bytes: Buffer, start: number, end: number): string {
  const text = bytes.toString("utf8", start, end);
  return text.includes("\ufffd") && !isUtf8(bytes.subarray(start, end)) ? bytes.toString("latin1", start, end) : text;
}

function utf16Of(head: Buffer): string | undefined {
  if (head[0] === 0xff && head[1] === 0xfe) return "utf-16le";
  if (head[0] === 0xfe && head[1] === 0xff) return "utf-16be";
  const start = Array.from(head.subarray(0, 16), (byte) => (byte ? "x" : "0")).join("");
  if (/^(?:x0){4,}$/.test(start)) return "utf-16le";
  return /^(?:0x){4,}$/.test(start) ? "utf-16be" : undefined;
}

function refusalOf(head: Buffer): Error | undefined {
  const start = head.toString("latin1", 0, 8);
  const packer = Object.entries(OTHER_PACKERS).find(([, magic]) => start.startsWith(magic))?.[0];
  if (packer) return new Error(`it is packed with ${packer}; unpack it, or pipe it in`);
  if (head.toString("latin1", 257, 262) === "ustar") return new Error("it is a tar archive; unpack it first");
  // A file that was truncated under its writer starts with a hole of zeros.
  const first = head.findIndex((byte) => byte !== 0);
  const sample = head.subarray(Math.max(0, first));
  const controls = sample.filter((byte) => byte < 7 || (byte > 15 && byte < 27) || (byte > 27 && byte < 32)).length;
  return controls >= 3 && controls > sample.length * 0.03 ? new NotText("it is binary") : undefined;
}

/** The first bytes, and the chunks as if nothing had been taken from them. */
async function peek(chunks: Chunks): Promise<[Buffer, Chunks]> {
  let head = Buffer.alloc(0);
  while (head.length < SAMPLE_BYTES) {
    const next = await chunks.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* replay(): Chunks {
    try {
      yield head.subarray(0, 0);
      yield head;
      yield* chunks;
    } finally {
      await chunks.return(undefined);
    }
  }
  // A generator that was never started skips its `finally`, which would leave the file open.
  const replayed = replay();
  await replayed.next();
  return [head.subarray(0, SAMPLE_BYTES), replayed];
}

async function* skip(chunks: Chunks, bytes: number): Chunks {
  let left = bytes;
  for await (const chunk of chunks) {
    yield chunk.subarray(left);
    left = 0;
  }
}

async function* gunzip(chunks: Chunks): Chunks {
  async function* copies(): Chunks {
    for await (const chunk of chunks) yield Buffer.from(chunk);
  }
  const inflater = createGunzip({ chunkSize: 256 * 1024 });
  // The pipeline hands its error to the inflater, and the loop below throws it.
  pipeline(Readable.from(copies(), { highWaterMark: 1 }), inflater, () => {});
  let unpackedBytes = 0;
  for await (const chunk of inflater) {
    unpackedBytes += chunk.length;
    const refusal = unpackingRefusal(inflater.bytesWritten, unpackedBytes);
    if (refusal) throw new OverLimit(refusal);
    yield chunk;
  }
}

async function* transcode(chunks: Chunks, encoding: string): Chunks {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
  yield Buffer.from(decoder.decode());
}
