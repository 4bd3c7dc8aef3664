import type { Unread } from "../../contract/slice.js";
import { type Block, type Bookmark, blocksOf, countLines, LF } from "./blocks.js";
import { decodeLine } from "./decode.js";
import { cut, entryOf } from "./entry.js";
import { unreadable } from "./inputs.js";
import { SIGNAL, weightOf } from "./judge.js";
import { OverLimit } from "./limits.js";
import { familyOf } from "./names.js";
import { isWithin, type Period, yearHintMs } from "./period.js";
import { type Problem, Problems } from "./problems.js";
import { Sieve } from "./sieve.js";
import type { Source } from "./source.js";
import { type Mark, markOf } from "./steps.js";
import { shapeOf, templateOf } from "./template.js";

/** What the first pass keeps of one log. */
export interface Log {
  source: Source;
  family: string;
  nearMs: number;
  lines: number;
  marks: Mark[];
  bookmarks: Bookmark[];
  /** Lines with signals whose templates did not fit the table. */
  dropped: number;
}

export interface Scan {
  logs: Log[];
  problems: Problems;
  unread: Unread[];
}

export interface ScanOptions {
  period?: Period;
  /** Count the templates of harmless lines too, which a comparison with a baseline needs. */
  everyLine: boolean;
  signal?: AbortSignal;
}

/** Reads each source once, and counts its problems. A source that breaks off keeps what was read of it. */
export async function scan(sources: readonly Source[], options: ScanOptions): Promise<Scan> {
  const result: Scan = { logs: [], problems: new Problems(), unread: [] };
  const sieve = options.everyLine ? undefined : new Sieve();
  const shapes: Shapes = new Map();
  for (const source of sources) {
    const nearMs = yearHintMs(options.period, source.modifiedMs);
    const log: Log = { source, family: familyOf(source.file), nearMs, lines: 0, marks: [], bookmarks: [], dropped: 0 };
    const scanner = new Scanner(log, result.problems, shapes, sieve, options.period);
    try {
      for await (const block of blocksOf(source)) {
        options.signal?.throwIfAborted();
        scanner.take(block);
      }
    } catch (error) {
      options.signal?.throwIfAborted();
      const unread = unreadable(source.file, error);
      const kept = log.lines > 0 && !(error instanceof OverLimit);
      result.unread.push(kept ? { ...unread, reason: `after line ${log.lines}: ${unread.reason}` } : unread);
      if (!kept) continue;
    }
    result.logs.push(log);
  }
  return result;
}

/** A shape is trusted once this many of its lines in a row were judged alike. */
const TRUSTED_STREAK = 3;
const MAX_SHAPES = 30_000;
const MAX_MARK_CHARS = 600;
const MAX_MARKS = 2000;
const MAX_SHAPE_BYTES = 4096;
const MAX_LINES_TO_A_TIME = 200;

type Shapes = Map<number, { log: Log; problem: Problem | undefined; streak: number }>;

class Scanner {
  #timeMs: number | undefined;
  #timedUpTo = 0;

  constructor(
    private readonly log: Log,
    private readonly problems: Problems,
    private readonly shapes: Shapes,
    private readonly sieve: Sieve | undefined,
    private readonly period: Period | undefined,
  ) {}

  take({ bytes, offset }: Block): void {
    const { log, sieve } = this;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    if (offset !== undefined) log.bookmarks.push({ line: log.lines + 1, offset });
    this.#timedUpTo = 0;
    let done = 0;
    while (done < bytes.length) {
      // Some cues start with the LF before their line, which the first line of a block lacks.
      const cue = sieve && done > 0 ? sieve.next(view, done - 1) : done;
      if (cue < 0) break;
      const start = cue > done ? bytes.lastIndexOf(LF, cue - 1) + 1 : done;
      const end = bytes.indexOf(LF, cue);
      log.lines += countLines(bytes, done, start) + 1;
      if (!this.period || isWithin(this.period, this.#timeAt(bytes, end))) this.#takeLine(bytes, start, end);
      done = end + 1;
    }
    log.lines += countLines(bytes, done, bytes.length);
    if (this.period) this.#timeAt(bytes, bytes.length - 1);
  }

  #takeLine(bytes: Buffer, start: number, end: number): void {
    const shape = end - start <= MAX_SHAPE_BYTES ? shapeOf(bytes, start, end) : undefined;
    const known = shape === undefined ? undefined : this.shapes.get(shape);
    const current = !known?.problem || (known.log === this.log && !known.problem.dropped);
    if (known && known.streak >= TRUSTED_STREAK && current) {
      if (known.problem) this.#count(known.problem);
      return;
    }
    const { problem, marked } = this.#judge(decodeLine(bytes, start, end));
    if (problem) this.#count(problem);
    if (marked || shape === undefined) return;
    if (known && known.problem?.template === problem?.template)
      Object.assign(known, { log: this.log, problem, streak: known.streak + 1 });
    else {
      if (this.shapes.size >= MAX_SHAPES) this.shapes.clear();
      this.shapes.set(shape, { log: this.log, problem, streak: 1 });
    }
  }

  #judge(raw: string): { problem?: Problem; marked: boolean } {
    const { log } = this;
    const { family, lines: line } = log;
    const entry = entryOf(raw, log.nearMs);
    const kind = markOf(cut(entry.text, MAX_MARK_CHARS), raw);
    if (kind) log.marks.push({ kind, line, timeMs: entry.timeMs });
    if (log.marks.length > MAX_MARKS) log.marks.splice(MAX_MARKS / 4, MAX_MARKS / 4);
    const judged = weightOf(entry, raw);
    const weight = judged >= SIGNAL ? judged : 0;
    if (weight === 0 && this.sieve) return { marked: kind !== undefined };
    // A line and its look-alike can share their words, as "0 failed" and "2 failed" do.
    const template = templateOf(entry.text) + (weight > 0 ? " !" : "");
    const { timeMs } = entry;
    const problem =
      this.problems.get(family, template) ??
      this.problems.add({
        family,
        template,
        weight,
        timeMs,
        lastLogMs: timeMs,
        count: 0,
        first: { log, line },
        last: { log, line },
      });
    // Rotated parts come in any order.
    if (timeMs !== undefined && problem.first.log !== log && timeMs < (problem.timeMs ?? 0)) {
      Object.assign(problem, { first: { log, line }, timeMs });
    }
    if (problem.last.log !== log && (timeMs ?? Infinity) >= (problem.lastLogMs ?? 0)) {
      Object.assign(problem, { last: { log, line }, lastLogMs: timeMs });
    }
    return { problem, marked: kind !== undefined };
  }

  #count(problem: Problem): void {
    problem.count++;
    if (problem.last.log === this.log) problem.last.line = this.log.lines;
  }

  /** The time of the line that ends at `end`, or else of the nearest line before it that has one. */
  #timeAt(bytes: Buffer, end: number): number | undefined {
    let stop = end;
    for (let tried = 0; stop > this.#timedUpTo && tried < MAX_LINES_TO_A_TIME; tried++) {
      const start = bytes.lastIndexOf(LF, stop - 1) + 1;
      const { timeMs } = entryOf(decodeLine(bytes, start, stop), this.log.nearMs);
      stop = timeMs === undefined ? start - 1 : 0;
      this.#timeMs = timeMs ?? this.#timeMs;
    }
    this.#timedUpTo = end;
    return this.#timeMs;
  }
}
