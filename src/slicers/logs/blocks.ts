import type { LineRange } from "../../contract/slice.js";
import { decode, decodeLine } from "./decode.js";
import { KEPT_LINE_BYTES, MAX_LINE_BYTES, OverLimit } from "./limits.js";
import type { Source } from "./source.js";

export const LF = 0x0a;

/** Whole lines, each with its LF. The bytes are valid until the next block is asked for. */
export interface Block {
  bytes: Buffer;
  /** Where it starts in the stored bytes, if reading can be taken up there. */
  offset?: number;
}

/** A place where reading can be taken up. */
export interface Bookmark {
  line: number;
  offset: number;
}

export async function* blocksOf(source: Source, from?: number): AsyncGenerator<Block> {
  const { chunks, offset } = from === undefined ? await decode(source) : { chunks: source.chunks(from), offset: from };
  let position = 0;
  let open: Buffer = Buffer.alloc(0);
  let openBytes = 0;
  for await (const chunk of chunks) {
    const start = chunk.indexOf(LF) + 1;
    const end = chunk.lastIndexOf(LF) + 1;
    if (start > 0) {
      yield { bytes: Buffer.concat([open, chunk.subarray(0, start)]) };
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
  if (openBytes > 0) yield { bytes: Buffer.concat([open, Buffer.of(LF)]) };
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

const SEEK_BEYOND_LINES = 20_000;

/** Calls `visit` once for each line that is in any of the ranges, in order. */
export async function visitLines(
  log: { source: Source; bookmarks: readonly Bookmark[] },
  ranges: readonly LineRange[],
  visit: (line: number, raw: string) => void,
  signal?: AbortSignal,
): Promise<void> {
  const todo = ranges.toSorted((a, b) => b.start_line - a.start_line);
  const bookmarkFor = (range: LineRange): Bookmark | undefined =>
    log.bookmarks.findLast((bookmark) => bookmark.line <= range.start_line);
  let range = todo.pop();
  reading: while (range) {
    const bookmark = bookmarkFor(range);
    let line = bookmark?.line ?? 1;
    for await (const { bytes } of blocksOf(log.source, bookmark?.offset)) {
      signal?.throwIfAborted();
      const next = line + countLines(bytes, 0, bytes.length);
      for (let start = 0; range.start_line < next && line < next; line++) {
        const end = bytes.indexOf(LF, start);
        if (line >= range.start_line && line <= range.end_line) visit(line, decodeLine(bytes, start, end));
        start = end + 1;
        while (range && range.end_line <= line) range = todo.pop();
        if (!range) return;
      }
      line = next;
      if ((bookmarkFor(range)?.line ?? 0) > line + SEEK_BEYOND_LINES) continue reading;
    }
    return;
  }
}
