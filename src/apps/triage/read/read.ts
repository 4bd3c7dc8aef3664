// Reads a log as numbered records, whatever its format. Every range here is of records' numbers.
import { type Coverage, linesFrom } from "../../../contract/coverage.js";
import type { LineRange } from "../../../contract/slice.js";
import { type Dialect, type LogRecord, recordOf } from "../parse/record.js";
import { type Block, type Bookmark, countLines, decodeLine, LF, lineBlocks } from "./blocks.js";
import type { Format } from "./formats/format.js";
import { MAX_RECORD_BYTES } from "./limits.js";
import type { Numbering } from "./numbering.js";
import { piecesOf } from "./pieces.js";
import type { Source } from "./source.js";

/** A source, and how to read it. */
export interface OpenLog {
  source: Source;
  /** Absent if each line is one record. */
  format?: Format;
  dialect: Dialect;
  numbering: Numbering;
  bookmarks: Bookmark[];
  /** What its format's reader could not read, by the file's lines. */
  coverage?: Coverage;
  /** It is read again for a run of a release that passed over the text around records. */
  skipsAsides?: boolean;
}

type Readable = Omit<OpenLog, "dialect">;

/** The line of the file that a record is cited by. */
export function fileLine(log: Pick<OpenLog, "numbering">, number: number): number {
  return log.numbering.lineOf(number);
}

/** The records, one on each line of a block. `from` is a bookmark's offset. */
export async function* recordBlocks(log: Readable, from?: number): AsyncGenerator<Block> {
  const { source, format, numbering } = log;
  if (!format) return yield* lineBlocks(source, from);
  let [number, reached] = [0, 0];
  for await (const rows of format.rows(source)) {
    const texts: string[] = [];
    const add = (line: number, text: string, isRecord = false): void => {
      numbering.add(++number, line, !isRecord);
      texts.push(text);
      reached = line;
    };
    for (const { line, text, isAside, missed } of rows) {
      if (missed) log.coverage?.missed(linesFrom(line), missed);
      if (isAside && log.skipsAsides) continue;
      while (reached < line - 1) add(reached + 1, "");
      if (text.length > MAX_RECORD_BYTES)
        for (const piece of piecesOf(text).pieces) add(Math.max(line, reached), piece, true);
      else if (text !== "" || line > reached) add(Math.max(line, reached), text, text !== "" && !isAside);
    }
    if (texts.length > 0) yield { bytes: Buffer.from(`${texts.join("\n")}\n`) };
  }
}

/** Which line a record is on is only known once the records before it have been counted. */
export async function numberRecords(log: Readable): Promise<void> {
  let number = 0;
  for await (const { bytes, continues } of recordBlocks(log)) {
    const count = countLines(bytes);
    if (continues) log.numbering.continue(number, count);
    number += count;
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
      const next = line + countLines(bytes);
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
