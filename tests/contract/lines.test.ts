import fc from "fast-check";
import { expect, test } from "vitest";
import { Lines } from "../../src/contract/lines.js";

test("gives the same lines as splitting the text does", () => {
  const texts = fc.array(fc.constantFrom("\n", "\n", "a", "\r\n"), { maxLength: 400, size: "max" });
  const property = fc.property(texts, fc.nat(300), fc.nat(300), (pieces, from, to) => {
    const text = pieces.join("");
    const split = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
    const lines = new Lines(text);
    expect([lines.length, lines.at(from), lines.at(-1)]).toEqual([split.length, split[from], undefined]);
    expect(lines.textOf(from, to)).toBe(split.slice(from, to).join(""));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("its blocks make up the text", () => {
  const text = `${"a\n".repeat(9000)}end`;
  const blocks = [...new Lines(text).blocks()];
  expect([blocks.map(([first]) => first), blocks.map(([, block]) => block).join("")]).toEqual([[0, 4096, 8192], text]);
});
