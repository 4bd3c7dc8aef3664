// Reads a log as numbered records, whatever its format. Every range here is of records' numbers.
import type { LineRange } from "../../../contract/slice.js";
import { type Dialect, type LogRecord, recordOf } from "../parse/record.js";
import { type Block, type Bookmark, countLines, decodeLine, LF, lineBlocks } from "./blocks.js";
import type { Format } from "./formats/format.js";
import type { Numbering } from "./numbering.js";
import type { Source } from "./source.js";

/** A source, and how to read it. */
export interface OpenLog {
  source: Source;
  /** Absent if each line is one record. */
  format?: Format;
  dialect: Dialect;
  numbering: Numbering;
  bookmarks: Bookmark[];
}

type Readable = Omit<OpenLog, "dialect">;

/** The line of the file that a record is cited by. */
export function fileLine(log: Pick<OpenLog, "numbering">, number: number): number {
  return log.numbering.lineOf(number);
}

/** The records, one on each line of a block. `from` is a bookmark's offset. */
export async function* recordBlocks({ source, format, numbering }: Readable, from?: number): AsyncGenerator<Block> {
  if (!format) return yield* lineBlocks(source, from);
  let [number, reached] = [0, 0];
  for await (const rows of format.rows(source)) {
    const texts: string[] = [];
    const add = (line: number, text: string): void => {
      numbering.add(++number, line, text === "");
      texts.push(text);
      reached = line;
    };
    for (const { line, text } of rows) {
      while (reached < line - 1) add(reached + 1, "");
      if (text !== "" || line > reached) add(Math.max(line, reached), text);
    }
    if (texts.length > 0) yield { bytes: Buffer.from(`${texts.join("\n")}\n`) };
  }
}

/** Calls `visit` once for each record that is in any of the ranges, in order. */
export function visitRecords(
  log: OpenLog,
  ranges: readonly LineRange[],
  visit: (number: number, record: LogRecord) => void,
  signal?: AbortSignal,
): Promise<void> {
  return visitRaw(log, ranges, (number, raw) => visit(number, recordOf(raw, log.dialect)), signal);
}

const SEEK_BEYOND_LINES = 20_000;

export async function visitRaw(
  log: Readable,
  ranges: readonly LineRange[],
  visit: (number: number, raw: string) => void,
  signal?: AbortSignal,
): Promise<void> {
  const pending = ranges.toSorted((a, b) => b.start_line - a.start_line);
  const bookmarkFor = (range: LineRange): Bookmark | undefined =>
    log.bookmarks.findLast((bookmark) => bookmark.line <= range.start_line);
  let range = pending.pop();
  reading: while (range) {
    const bookmark = bookmarkFor(range);
    let line = bookmark?.line ?? 1;
    for await (const { bytes } of recordBlocks(log, bookmark?.offset)) {
      signal?.throwIfAborted();
      const next = line + countLines(bytes, 0, bytes.length);
      for (let start = 0; range.start_line < next && line < next; line++) {
        const end = bytes.indexOf(LF, start);
        if (line >= range.start_line && line <= range.end_line) visit(line, decodeLine(bytes, start, end));
        start = end + 1;
        while (range && range.end_line <= line) range = pending.pop();
        if (!range) return;
      }
      line = next;
      if ((bookmarkFor(range)?.line ?? 0) > line + SEEK_BEYOND_LINES) continue reading;
    }
    return;
  }
}
