// The first pass over one log. It finds the records that may matter in the bytes, and decodes only those.

import { isWithin } from "../parse/period.js";
import { type LogRecord, recordOf, timeOf } from "../parse/record.js";
import { type MarkKind, markOf } from "../parse/steps.js";
import { shapeOf, templateOf } from "../parse/template.js";
import { type Block, countLines, decodeLine, LF } from "../read/blocks.js";
import { OverLimit } from "../read/limits.js";
import { recordBlocks } from "../read/read.js";
import { causeOf, cutAt } from "../read/source.js";
import { cut } from "../select/shorten.js";
import { weightOf } from "./buried.js";
import { SIGNAL } from "./judge.js";
import type { Log } from "./log.js";
import { type Prefilter, sharedPrefilter } from "./prefilter.js";
import type { Problem, Problems } from "./problems.js";

/** Below this, to judge every line takes less time than to make the prefilter. */
const PREFILTER_FROM_BYTES = 64 * 1024;
const MAX_SHAPES = 60_000;
const MAX_MARK_CHARS = 600;
const MAX_MARKS = 2000;
const MAX_LINES_TO_A_TIME = 200;
/** All such lines have one shape, since a shape leaves numbers out. */
const MESSAGE_AS_BYTES = '"MESSAGE":[';

/** What was made of one line. It holds for all the lines of its shape, so that they need not be decoded. */
interface Verdict {
  mark?: MarkKind;
  weight: number;
  /** Absent if such lines are not counted. */
  template?: string;
  /** Where they were last counted. */
  log?: Log;
  problem?: Problem;
}

type Shapes = Map<number, Verdict>;

const HARMLESS: Verdict = { weight: 0 };

function verdictOn(record: LogRecord, everyLine: boolean): Verdict {
  const mark = markOf(cut(record.text, MAX_MARK_CHARS), record.raw);
  const weight = weightOf(record);
  // A line and its look-alike can share their words, as "0 failed" and "2 failed" do.
  if (weight >= SIGNAL) return { mark, weight, template: `${templateOf(record.text)} !` };
  if (everyLine) return { mark, weight: 0, template: templateOf(record.text) };
  return mark ? { mark, weight: 0 } : HARMLESS;
}

/** Adds a problem to the table, or widens the one that is there. It counts nothing. */
export function noteProblem(problems: Problems, seen: Omit<Problem, "crowd" | "count">): Problem {
  const { family, template, first, last, timeMs, lastLogMs } = seen;
  const problem = problems.get(family, template) ?? problems.add({ count: 0, ...seen });
  // Rotated parts come in any order.
  if (timeMs !== undefined && problem.first.log !== first.log && timeMs < (problem.timeMs ?? 0)) {
    Object.assign(problem, { first, timeMs });
  }
  if (problem.last.log === last.log) problem.last.line = last.line;
  else if ((lastLogMs ?? Infinity) >= (problem.lastLogMs ?? 0)) Object.assign(problem, { last, lastLogMs });
  return problem;
}

/** A log, or the part of it between two offsets at which lines start. */
export interface Part {
  log: Log;
  from?: number;
  to?: number;
}

/** Scans the parts in turn. One that breaks off keeps what was read of it, and its log says why. */
export async function scanParts(
  parts: readonly Part[],
  problems: Problems,
  everyLine: boolean,
  signal?: AbortSignal,
): Promise<void> {
  const bytes = parts.reduce((sum, { log }) => sum + log.source.bytes, 0);
  const prefilter = everyLine || bytes < PREFILTER_FROM_BYTES ? undefined : sharedPrefilter();
  const shapes: Shapes = new Map();
  for (const { log, from, to } of parts) {
    const scanner = new Scanner(log, problems, shapes, everyLine, prefilter);
    const source = to === undefined ? log.source : cutAt(log.source, to);
    try {
      for await (const block of recordBlocks({ ...log, source }, from)) {
        signal?.throwIfAborted();
        scanner.take(block);
      }
    } catch (error) {
      signal?.throwIfAborted();
      log.broken = { reason: causeOf(error), refused: error instanceof OverLimit };
    }
  }
}

class Scanner {
  #timeMs: number | undefined;
  #timedUpTo = 0;

  constructor(
    private readonly log: Log,
    private readonly problems: Problems,
    private readonly shapes: Shapes,
    /** Harmless lines are counted too. */
    private readonly everyLine: boolean,
    /** Without it, every line is judged. */
    private readonly prefilter: Prefilter | undefined,
  ) {}

  take({ bytes, offset, continues }: Block): void {
    const { log, prefilter } = this;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    if (offset !== undefined) log.bookmarks.push({ line: log.lines + 1, offset });
    if (continues) log.numbering.continue(log.lines, countLines(bytes));
    this.#widenSpan(bytes);
    this.#timedUpTo = 0;
    let done = 0;
    while (done < bytes.length) {
      // Some cues start with the LF before their line, which the first line of a block lacks.
      const cue = prefilter && done > 0 ? prefilter.next(view, done - 1) : done;
      if (cue < 0) break;
      const start = cue > done ? bytes.lastIndexOf(LF, cue - 1) + 1 : done;
      const end = bytes.indexOf(LF, cue);
      log.lines += countLines(bytes, done, start) + 1;
      if (!log.period || isWithin(log.period, this.#timeAt(bytes, end))) this.#takeLine(bytes, start, end);
      done = end + 1;
    }
    log.lines += countLines(bytes, done, bytes.length);
    if (log.period) this.#timeAt(bytes, bytes.length - 1);
  }

  #takeLine(bytes: Buffer, start: number, end: number): void {
    const { log } = this;
    const shape = shapeOf(bytes, start, end);
    let verdict = this.shapes.get(shape);
    if (verdict === HARMLESS) return;
    let record: LogRecord | undefined;
    if (!verdict) {
      record = recordOf(decodeLine(bytes, start, end), log.dialect);
      verdict = verdictOn(record, this.everyLine);
      if (this.shapes.size >= MAX_SHAPES) this.shapes.clear();
      if (!record.raw.includes(MESSAGE_AS_BYTES)) this.shapes.set(shape, verdict);
    }
    const { mark, template, weight } = verdict;
    const line = log.lines;
    if (mark) log.marks.push({ kind: mark, line, timeMs: log.span && this.#timeOf(bytes, start, end) });
    if (log.marks.length > MAX_MARKS) log.marks.splice(MAX_MARKS / 4, MAX_MARKS / 4);
    if (template === undefined) return;
    if (!verdict.problem || verdict.problem.dropped || verdict.log !== log) {
      const timeMs = record ? record.timeMs : this.#timeOf(bytes, start, end);
      const places = { first: { log, line }, last: { log, line }, timeMs, lastLogMs: timeMs };
      verdict.problem = noteProblem(this.problems, { family: log.family, template, weight, ...places });
      verdict.log = log;
    }
    verdict.problem.count++;
    if (verdict.problem.last.log === log) verdict.problem.last.line = line;
  }

  #timeOf(bytes: Buffer, start: number, end: number): number | undefined {
    return timeOf(decodeLine(bytes, start, end), this.log.dialect);
  }

  /** Takes in the times at both ends of a block, as a log may run forwards or backwards. */
  #widenSpan(bytes: Buffer): void {
    const { log } = this;
    // A log that has shown no time so far is not searched hard for one.
    const reach = log.span || log.lines < MAX_LINES_TO_A_TIME ? MAX_LINES_TO_A_TIME : 1;
    const add = (start: number, end: number): boolean => {
      const timeMs = this.#timeOf(bytes, start, end);
      if (timeMs === undefined) return false;
      log.span = [Math.min(timeMs, log.span?.[0] ?? timeMs), Math.max(timeMs, log.span?.[1] ?? timeMs)];
      return true;
    };
    for (let start = 0, tried = 0; start < bytes.length && tried < reach; tried++) {
      const end = bytes.indexOf(LF, start);
      if (add(start, end)) break;
      start = end + 1;
    }
    for (let end = bytes.length - 1, tried = 0; end > 0 && tried < reach; tried++) {
      const start = bytes.lastIndexOf(LF, end - 1) + 1;
      if (add(start, end)) break;
      end = start - 1;
    }
  }

  /** The time of the line that ends at `end`, or else of the nearest line before it that has one. */
  #timeAt(bytes: Buffer, end: number): number | undefined {
    let stop = end;
    for (let tried = 0; stop > this.#timedUpTo && tried < MAX_LINES_TO_A_TIME; tried++) {
      const start = bytes.lastIndexOf(LF, stop - 1) + 1;
      const timeMs = this.#timeOf(bytes, start, stop);
      stop = timeMs === undefined ? start - 1 : 0;
      this.#timeMs = timeMs ?? this.#timeMs;
    }
    this.#timedUpTo = end;
    return this.#timeMs;
  }
}
