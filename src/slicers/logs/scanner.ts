// The first pass over one log. It finds the records that may matter in the bytes, and decodes only those.
import { type Block, countLines, decodeLine, LF } from "./blocks.js";
import { SIGNAL, weightOf } from "./judge.js";
import { isWithin } from "./period.js";
import type { Prefilter } from "./prefilter.js";
import type { Problem, Problems } from "./problems.js";
import { recordOf } from "./record.js";
import type { Log } from "./scan.js";
import { cut } from "./shorten.js";
import { markOf } from "./steps.js";
import { shapeOf, templateOf } from "./template.js";

/** A shape is trusted once this many of its lines in a row were judged alike. */
const TRUSTED_STREAK = 3;
const MAX_SHAPES = 30_000;
const MAX_MARK_CHARS = 600;
const MAX_MARKS = 2000;
const MAX_SHAPE_BYTES = 4096;
const MAX_LINES_TO_A_TIME = 200;
/** All such lines have one shape, since a shape leaves numbers out. */
const MESSAGE_AS_BYTES = '"MESSAGE":[';

/** What was made of the lines of each shape, so that their repeats need not be decoded. */
export type Shapes = Map<number, { log: Log; problem: Problem | undefined; streak: number }>;

export class Scanner {
  #timeMs: number | undefined;
  #timedUpTo = 0;

  constructor(
    private readonly log: Log,
    private readonly problems: Problems,
    private readonly shapes: Shapes,
    /** Without it, every line is counted. */
    private readonly prefilter: Prefilter | undefined,
  ) {}

  take({ bytes, offset, overlong }: Block): void {
    const { log, prefilter } = this;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    if (offset !== undefined) log.bookmarks.push({ line: log.lines + 1, offset });
    if (overlong) log.overlong ??= log.lines + 1;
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
    const shape = end - start <= MAX_SHAPE_BYTES ? shapeOf(bytes, start, end) : undefined;
    const known = shape === undefined ? undefined : this.shapes.get(shape);
    const current = !known?.problem || (known.log === this.log && !known.problem.dropped);
    if (known && known.streak >= TRUSTED_STREAK && current) {
      if (known.problem) this.#count(known.problem);
      return;
    }
    const raw = decodeLine(bytes, start, end);
    const { problem, marked } = this.#judge(raw);
    if (problem) this.#count(problem);
    if (marked || shape === undefined || raw.includes(MESSAGE_AS_BYTES)) return;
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
    const record = recordOf(raw, log.dialect);
    const kind = markOf(cut(record.text, MAX_MARK_CHARS), raw);
    if (kind) log.marks.push({ kind, line, timeMs: record.timeMs });
    if (log.marks.length > MAX_MARKS) log.marks.splice(MAX_MARKS / 4, MAX_MARKS / 4);
    const judged = weightOf(record, raw);
    const weight = judged >= SIGNAL ? judged : 0;
    if (weight === 0 && this.prefilter) return { marked: kind !== undefined };
    // A line and its look-alike can share their words, as "0 failed" and "2 failed" do.
    const template = templateOf(record.text) + (weight > 0 ? " !" : "");
    const { timeMs } = record;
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

  /** Takes in the times at both ends of a block, as a log may run forwards or backwards. */
  #widenSpan(bytes: Buffer): void {
    const { log } = this;
    // A log that has shown no time so far is not searched hard for one.
    const reach = log.span || log.lines < MAX_LINES_TO_A_TIME ? MAX_LINES_TO_A_TIME : 1;
    const add = (start: number, end: number): boolean => {
      const { timeMs } = recordOf(decodeLine(bytes, start, end), log.dialect);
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
      const { timeMs } = recordOf(decodeLine(bytes, start, stop), this.log.dialect);
      stop = timeMs === undefined ? start - 1 : 0;
      this.#timeMs = timeMs ?? this.#timeMs;
    }
    this.#timedUpTo = end;
    return this.#timeMs;
  }
}
