import fc from "fast-check";
import { expect, it } from "vitest";
import { editsBetween } from "../../../src/apps/review/changes/edits.js";
import { cover } from "../../../src/apps/review/changes/ranges.js";
import { numbered } from "../../material/tree.js";

function rebuilt(before: string[], after: string[]): string[] {
  return editsBetween(before, after).reduceRight(
    (lines, { oldStart, removed, newStart, added }) =>
      lines.toSpliced(oldStart - 1, removed, ...after.slice(newStart - 1, newStart - 1 + added)),
    before,
  );
}

it("finds edits that turn the old lines into the new", () => {
  const lines = fc.array(fc.constantFrom(..."abcdefgh"), { maxLength: 30, size: "max" });
  const property = fc.property(lines, lines, (before, after) => {
    expect(rebuilt(before, after)).toEqual(after);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it("takes a tangled edit as one", () => {
  const lines = numbered(2000);
  expect(editsBetween(lines, lines.toReversed())).toEqual([{ oldStart: 1, removed: 2000, newStart: 1, added: 2000 }]);
});

it("puts each wanted line in one window of bounded size, or calls it too long", () => {
  const line = fc.record({ chars: fc.constantFrom(1, 20, 20, 40, 40, 150, 300, 500), isWanted: fc.boolean() });
  const property = fc.property(fc.array(line, { maxLength: 100, size: "max" }), (file) => {
    const lines = file.map(({ chars }) => "x".repeat(chars));
    const wanted = file.flatMap(({ isWanted }, index) => (isWanted ? [index + 1] : []));
    const { ranges, tooLong } = cover(lines, wanted, 200);
    for (const number of wanted) {
      const holders = ranges.filter(({ core }) => core.start_line <= number && number <= core.end_line);
      expect([holders.length, tooLong.includes(number)]).toEqual(
        lines[number - 1]?.length === 500 ? [0, true] : [1, false],
      );
    }
    for (const { shown } of ranges) {
      const window = lines.slice(shown.start_line - 1, shown.end_line);
      expect(window.join("").length).toBeLessThanOrEqual(window.length === 1 ? 400 : 200);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
