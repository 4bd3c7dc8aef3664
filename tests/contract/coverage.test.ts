import fc from "fast-check";
import { expect, it } from "vitest";
import { Coverage, linesFrom, statusOf } from "../../src/contract/coverage.js";

it("lists what nobody spoke of, and what a reader missed, and calls the run incomplete", () => {
  const coverage = new Coverage("a.log");
  coverage.read(linesFrom(1, 6));
  coverage.missed(linesFrom(3), "too long");
  const unread = coverage.unread([linesFrom(1, 9)]);
  expect(unread.map(({ reason }) => reason)).toEqual(["line 3: too long", "lines 7-9: nothing read it"]);
  expect(statusOf(true, unread)).toBe("incomplete");
  expect(statusOf(true, coverage.unread([linesFrom(1, 9)], { harmless: true }))).toBe("complete");
  expect(coverage.unread([linesFrom(4, 6)])).toEqual([]);
});

it("lists a line exactly if it is owed, and was missed or never read", () => {
  const ranges = fc.array(fc.tuple(fc.nat(40), fc.nat(8)).map(([first, count]) => linesFrom(first + 1, first + count)));
  const holds = (some, line) => some.some(({ start_line, end_line }) => start_line <= line && line <= end_line);
  const property = fc.property(ranges, ranges, ranges, (owed, read, missed) => {
    const coverage = new Coverage("a");
    for (const range of read) coverage.read(range);
    for (const range of missed) coverage.missed(range, "why");
    const listed = coverage.unread(owed).flatMap(({ lines }) => lines);
    for (let line = 1; line < 50; line++)
      expect(holds(listed, line)).toBe(holds(owed, line) && (holds(missed, line) || !holds(read, line)));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
