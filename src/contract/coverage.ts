// What was read of an input. A line is unread until a reader shows that it read it, so silence is never an all-clear.
import type { RunResult } from "./result.js";
import type { LineRange, Unread } from "./slice.js";

const MAX_NAMED_RANGES = 3;

/** The account of one input. Readers add to it in any order. */
export class Coverage {
  readonly #read: LineRange[] = [];
  readonly #missed = new Map<string, LineRange[]>();

  constructor(readonly file: string) {}

  /** A reader has taken in all of these lines. */
  read(range: LineRange): void {
    extend(this.#read, range);
  }

  /** A reader could not take in all of these lines. That holds whoever else has read them. */
  missed(range: LineRange, reason: string): void {
    const ranges = this.#missed.get(reason) ?? [];
    this.#missed.set(reason, ranges);
    extend(ranges, range);
  }

  /**
   * What was not read of the lines that are `owed`, one entry for each reason. Each makes the run incomplete, unless
   * the input is `harmless`: of a kind that can hold no flaw or failure. `otherwise` is for lines that nobody spoke of.
   */
  unread(owed: readonly LineRange[], { harmless = false, otherwise = "nothing read it" } = {}): Unread[] {
    const spokenOf = [this.#read, ...this.#missed.values()].flat();
    const gaps: [string, LineRange[]][] = [
      ...Array.from(this.#missed, ([reason, ranges]): [string, LineRange[]] => [reason, within(ranges, owed)]),
      [otherwise, without(owed, spokenOf)],
    ];
    return gaps
      .filter(([, lines]) => lines.length > 0)
      .map(([reason, lines]) => ({
        file: this.file,
        reason: `${nameLines(lines)}: ${reason}`,
        lines,
        ...(!harmless && { required: true }),
      }));
  }
}

/** The one rule for `complete`, which exit code 0 needs: all work was done, and nothing unread could hide a failure. */
export function statusOf(workIsDone: boolean, unread: readonly Unread[]): Exclude<RunResult["status"], "interrupted"> {
  return workIsDone && !unread.some(({ required }) => required) ? "complete" : "incomplete";
}

/** From `first` to `last`, both included. It is empty if `last` is the smaller. */
export function linesFrom(first: number, last = first): LineRange {
  return { start_line: first, end_line: last };
}

/** The same lines, in order, each once, and in as few ranges as can hold them. */
export function joined(ranges: readonly LineRange[]): LineRange[] {
  const result: LineRange[] = [];
  for (const range of ranges.toSorted((a, b) => a.start_line - b.start_line)) extend(result, range);
  return result;
}

export function without(ranges: readonly LineRange[], holes: readonly LineRange[]): LineRange[] {
  const cuts = joined(holes);
  const left: LineRange[] = [];
  let next = 0;
  for (let { start_line, end_line } of joined(ranges)) {
    for (let cut = cuts[next]; cut && cut.start_line <= end_line; cut = cuts[++next]) {
      extend(left, linesFrom(start_line, cut.start_line - 1));
      start_line = Math.max(start_line, cut.end_line + 1);
      if (cut.end_line > end_line) break;
    }
    extend(left, linesFrom(start_line, end_line));
  }
  return left;
}

export function countLines(ranges: readonly LineRange[]): number {
  return joined(ranges).reduce((sum, { start_line, end_line }) => sum + end_line - start_line + 1, 0);
}

function within(ranges: readonly LineRange[], bounds: readonly LineRange[]): LineRange[] {
  return without(ranges, without(ranges, bounds));
}

/** A reader that goes through a file in order keeps one range, however long the file is. */
function extend(ranges: LineRange[], { start_line, end_line }: LineRange): void {
  if (end_line < start_line) return;
  const last = ranges.at(-1);
  const adjoins = last && last.start_line <= start_line && start_line <= last.end_line + 1;
  if (adjoins) last.end_line = Math.max(last.end_line, end_line);
  else ranges.push({ start_line, end_line });
}

/** Such as "line 7" or "lines 1-4, 9, 20-31 and 12 more". */
function nameLines(ranges: readonly LineRange[]): string {
  const named = ranges
    .slice(0, MAX_NAMED_RANGES)
    .map(({ start_line, end_line }) => (start_line === end_line ? start_line : `${start_line}-${end_line}`));
  const more = countLines(ranges.slice(MAX_NAMED_RANGES));
  return `${countLines(ranges) === 1 ? "line" : "lines"} ${named.join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
}
