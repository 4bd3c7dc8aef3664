import type { LineRange } from "../../../contract/slice.js";

/**
 * Records are numbered from 1. Each line of a file has one, which is empty where the line only belongs to another's,
 * so a record's number is its line until a line holds several. This keeps the lines that do.
 */
export class Numbering {
  readonly shared: { line: number; first: number; last: number }[] = [];
  /** How many records have been added, and how many of them are not empty. */
  count = 0;
  filled = 0;

  /** Notes that record `number` is on `line`. A file that is read again adds nothing. */
  add(number: number, line: number, isEmpty: boolean): void {
    if (number <= this.count) return;
    const latest = this.shared.at(-1);
    if (latest?.line === line) latest.last = number;
    else if (number > 1 && this.lineOf(number - 1) === line)
      this.shared.push({ line, first: number - 1, last: number });
    this.count = number;
    if (!isEmpty) this.filled++;
  }

  /** Notes that the `count` records after record `number` are on its line. For a log that is not read by `add`. */
  continue(number: number, count: number): void {
    const latest = this.shared.at(-1);
    if (latest?.last === number) latest.last += count;
    else this.shared.push({ line: this.lineOf(number), first: number, last: number + count });
  }

  lineOf(number: number): number {
    const run = this.shared.findLast(({ first }) => first <= number);
    return run ? run.line + Math.max(0, number - run.last) : number;
  }

  /** The numbers of the records on these lines. */
  recordsOn({ start_line, end_line }: LineRange): LineRange {
    const lastOn = (wanted: number): number => {
      const run = this.shared.findLast(({ line }) => line <= wanted);
      return run ? run.last + wanted - run.line : wanted;
    };
    return { start_line: lastOn(start_line - 1) + 1, end_line: lastOn(end_line) };
  }

  /** Whether any of these records shares its line. */
  sharesLines({ start_line, end_line }: LineRange): boolean {
    return this.shared.some(({ first, last }) => first <= end_line && last >= start_line);
  }
}
