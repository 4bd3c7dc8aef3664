import { decodePiece } from "../../../material/decode.js";
import { KEPT_LINE_BYTES, MAX_LINE_BYTES, OverLimit } from "./limits.js";
import type { Source } from "./source.js";
import { textStream } from "./stream.js";

export const LF = 0x0a;

/** Whole lines, each with its LF. The bytes are valid until the next block is asked for. */
export interface Block {
  bytes: Buffer;
  /** Where it starts in the stored bytes, if reading can be taken up there. */
  offset?: number;
  /** Its first line is too long to be kept whole. */
  overlong?: boolean;
}

/** A place where reading can be taken up. */
export interface Bookmark {
  line: number;
  offset: number;
}

export async function* lineBlocks(source: Source, from?: number): AsyncGenerator<Block> {
  const { chunks, offset } =
    from === undefined ? await textStream(source) : { chunks: source.chunks(from), offset: from };
  let position = 0;
  let open: Buffer = Buffer.alloc(0);
  let openBytes = 0;
  for await (const chunk of chunks) {
    const start = chunk.indexOf(LF) + 1;
    const end = chunk.lastIndexOf(LF) + 1;
    if (start > 0) {
      yield { bytes: Buffer.concat([open, chunk.subarray(0, start)]), overlong: openBytes + start > KEPT_LINE_BYTES };
      const at = offset === undefined ? undefined : offset + position + start;
      if (end > start) yield { bytes: chunk.subarray(start, end), offset: at };
      open = Buffer.alloc(0);
      openBytes = 0;
    }
    open = withoutMiddle(Buffer.concat([open, chunk.subarray(end)]));
    openBytes += chunk.length - end;
    if (openBytes > MAX_LINE_BYTES) throw new OverLimit("it has a line of more than 256 MiB");
    position += chunk.length;
  }
  if (openBytes > 0) yield { bytes: Buffer.concat([open, Buffer.of(LF)]), overlong: openBytes > KEPT_LINE_BYTES };
}

/** Keeps more of each end than `decodeLine` does, so that a line reads the same wherever the chunks fall. */
function withoutMiddle(line: Buffer): Buffer {
  if (line.length <= 2 * KEPT_LINE_BYTES) return line;
  return Buffer.concat([line.subarray(0, KEPT_LINE_BYTES), line.subarray(-KEPT_LINE_BYTES)]);
}

/** Counts the lines that end between `start` and `end`. */
export function countLines(bytes: Buffer, start: number, end: number): number {
  let count = 0;
  for (let at = bytes.indexOf(LF, start); at >= 0 && at < end; at = bytes.indexOf(LF, at + 1)) count++;
  return count;
}

/** One line of a block. A very long one loses its middle. */
export function decodeLine(bytes: Buffer, start: number, end: number): string {
  if (end - start <= KEPT_LINE_BYTES) {
    // Nearly every line is UTF-8, and decoding it in place costs less than checking that first.
    const text = bytes.toString("utf8", start, end);
    return text.includes("\ufffd") ? decodePiece(bytes.subarray(start, end)) : text;
  }
  // Each cut takes the word that it falls in, so that no part of a character or of a secret is left.
  const half = KEPT_LINE_BYTES / 2;
  const head = bytes.subarray(start, wordEdge(bytes, start + half - 1, -1));
  const tail = bytes.subarray(wordEdge(bytes, end - half, 1), end);
  return `${decodePiece(head)} […] ${decodePiece(tail)}`;
}

function wordEdge(bytes: Buffer, from: number, step: number): number {
  let at = from;
  while (Math.abs(at - from) < 512 && (bytes[at] ?? 0) > 0x20) at += step;
  while (Math.abs(at - from) < 516 && ((bytes[at] ?? 0) & 0xc0) === 0x80) at += step;
  return at;
}

/** The lines of a block, without their endings. */
export function* linesIn(bytes: Buffer): Generator<string> {
  for (let start = 0, end = bytes.indexOf(LF); end >= 0; start = end + 1, end = bytes.indexOf(LF, start)) {
    yield decodeLine(bytes, start, end).replace(/\r$/, "");
  }
}
