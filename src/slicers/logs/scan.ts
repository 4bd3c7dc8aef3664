import type { Unread } from "../../contract/slice.js";
import { unreadable } from "./inputs.js";
import { OverLimit } from "./limits.js";
import { familyOf } from "./names.js";
import { addOddities } from "./oddities.js";
import { type OpenOptions, openLog, type Traits } from "./open.js";
import { Prefilter } from "./prefilter.js";
import { Problems } from "./problems.js";
import { type OpenLog, recordBlocks } from "./read.js";
import { Scanner, type Shapes } from "./scanner.js";
import type { Source } from "./source.js";
import type { Mark } from "./steps.js";

/** What the first pass keeps of one log. Its "lines" are records, which `fileLine` turns into the file's lines. */
export interface Log extends OpenLog, Traits {
  family: string;
  lines: number;
  marks: Mark[];
  /** Lines with signals whose templates did not fit the table. */
  dropped: number;
  /** Its earliest and its latest time. */
  span?: [firstMs: number, lastMs: number];
  /** The first line whose middle was too long to read. */
  overlong?: number;
  /** Why a line with no sign of failure is suspect, as a sentence. */
  remarks: Map<number, string>;
}

export interface Scan {
  logs: Log[];
  problems: Problems;
  unread: Unread[];
}

export interface ScanOptions extends OpenOptions {
  /** Count the templates of harmless lines too, which a comparison with a baseline needs. */
  everyLine: boolean;
  signal?: AbortSignal;
}

/** Reads each source once, and counts its problems. A source that breaks off keeps what was read of it. */
export async function scan(sources: readonly Source[], options: ScanOptions): Promise<Scan> {
  const result: Scan = { logs: [], problems: new Problems(), unread: [] };
  const prefilter = options.everyLine ? undefined : new Prefilter();
  const shapes: Shapes = new Map();
  for (const source of sources) {
    let log: Log | undefined;
    try {
      const opened = await openLog(source, options);
      log = { ...opened, family: familyOf(source.file), lines: 0, marks: [], dropped: 0, remarks: new Map() };
      const scanner = new Scanner(log, result.problems, shapes, prefilter);
      for await (const block of recordBlocks(log)) {
        options.signal?.throwIfAborted();
        scanner.take(block);
      }
    } catch (error) {
      options.signal?.throwIfAborted();
      const unread = unreadable(source.file, error);
      const reached = log && !(error instanceof OverLimit) ? log.numbering.lineOf(log.lines) : 0;
      result.unread.push(reached > 0 ? { ...unread, reason: `after line ${reached}: ${unread.reason}` } : unread);
      if (reached === 0) continue;
    }
    if (log) result.logs.push(log);
  }
  // With a baseline, what is new or gone is known, and need not be guessed from what is rare.
  if (!options.everyLine)
    await addOddities(
      result.logs.filter((log) => !result.unread.some(({ file }) => file === log.source.file)),
      result.problems,
      options.signal,
    );
  return result;
}
