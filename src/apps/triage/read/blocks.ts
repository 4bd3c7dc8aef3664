import { decodePiece } from "../../../material/decode.js";
import { MAX_RECORD_BYTES } from "./limits.js";
import { piecesOf } from "./pieces.js";
import type { Source } from "./source.js";
import { textStream } from "./stream.js";

export const LF = 0x0a;

/** Whole records, each with an LF. The bytes are valid until the next block is asked for. */
export interface Block {
  bytes: Buffer;
  /** Where it starts in the stored bytes, if reading can be taken up there. */
  offset?: number;
  /** All its records are pieces of a long line, which began in the block before. */
  continues?: boolean;
}

/** A place where reading can be taken up. */
export interface Bookmark {
  line: number;
  offset: number;
}

/** One record for each line, and many for a line that is too long for one. */
export async function* lineBlocks(source: Source, from?: number): AsyncGenerator<Block> {
  const { chunks, offset } =
    from === undefined ? await textStream(source) : { chunks: source.chunks(from), offset: from };
  const open = new OpenLine();
  let position = 0;
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; ) {
      const part = chunk.subarray(at, at + MAX_RECORD_BYTES);
      const lineEnd = part.indexOf(LF);
      yield* open.take(lineEnd < 0 ? part : part.subarray(0, lineEnd), lineEnd >= 0);
      at += lineEnd < 0 ? part.length : lineEnd + 1;
      const end = lineEnd < 0 ? at : endOfShortLines(chunk, at);
      if (end > at)
        yield { bytes: chunk.subarray(at, end), offset: offset === undefined ? undefined : offset + position + at };
      at = end;
    }
    position += chunk.length;
  }
  if (!open.isEmpty) yield* open.take(Buffer.alloc(0), true);
}

/** Where the first line starts that is too long, or does not end in this chunk. */
function endOfShortLines(chunk: Buffer, from: number): number {
  for (let end = from; ; ) {
    const next = chunk.lastIndexOf(LF, end + MAX_RECORD_BYTES) + 1;
    if (next <= end) return end;
    end = next;
  }
}

/** A line that arrives in parts. */
class OpenLine {
  /** A byte to a character. */
  #text = "";
  #isInPieces = false;

  get isEmpty(): boolean {
    return this.#text === "" && !this.#isInPieces;
  }

  *take(bytes: Buffer, ends: boolean): Generator<Block> {
    const text = this.#text + bytes.toString("latin1");
    const isLong = this.#isInPieces || text.length > MAX_RECORD_BYTES;
    const { pieces, rest } = isLong ? piecesOf(text, ends) : { pieces: ends ? [text] : [], rest: ends ? "" : text };
    if (!this.#isInPieces && pieces.length > 0) yield { bytes: bytesOf(pieces.splice(0, 1)) };
    if (pieces.length > 0) yield { bytes: bytesOf(pieces), continues: true };
    this.#text = rest;
    this.#isInPieces = isLong && !ends;
  }
}

function bytesOf(lines: readonly string[]): Buffer {
  return Buffer.from(`${lines.join("\n")}\n`, "latin1");
}

/** Counts the lines that end between `start` and `end`. */
export function countLines(bytes: Buffer, start = 0, end: number = bytes.length): number {
  let count = 0;
  for (let at = bytes.indexOf(LF, start); at >= 0 && at < end; at = bytes.indexOf(LF, at + 1)) count++;
  return count;
}

export function decodeLine(bytes: Buffer, start: number, end: number): string {
  // Nearly every line is UTF-8, and decoding it in place costs less than checking that first.
  const text = bytes.toString("utf8", start, end);
  return text.includes("\ufffd") ? decodePiece(bytes.subarray(start, end)) : text;
}

/** The lines of a block, without their endings. */
export function* linesIn(bytes: Buffer): Generator<string> {
  for (let start = 0, end = bytes.indexOf(LF); end >= 0; start = end + 1, end = bytes.indexOf(LF, start)) {
    yield decodeLine(bytes, start, end).replace(/\r$/, "");
  }
}
