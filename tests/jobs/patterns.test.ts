import { expect, test } from "vitest";
import { z } from "zod";
import { compileJob } from "../../src/library/compile.js";
import { outputFromJsonSchema, outputFromZod } from "../../src/validator/output.js";

const slice = (text) => ({ windows: [{ file: "a", start_line: 1, text }] });
const WORDS = /^(\w+\s?)+$/;
const ENDLESS = `${"a".repeat(60)}!`;

test("a slice on which match.text would never end goes to the worker, and others are still told apart", async () => {
  const match = { text: String.raw`fetch.*\|.*bash` };
  const [{ matches }] = (await compileJob({ inputs: ["."], workers: [{ name: "a", task: "t", match }] })).workers;
  expect([matches(slice("fetch x | BASH")), matches(slice("fetch x | less"))]).toEqual([true, false]);
  const slow = Array.from({ length: 20 }, () => slice("fetch|".repeat(7000)));
  expect(slow.map(matches)).toEqual(Array(20).fill(true));
});

test.each([
  ["a JSON Schema", () => outputFromJsonSchema({ type: "string", pattern: WORDS.source })],
  ["a zod type", () => outputFromZod(z.string().regex(WORDS))],
])("an answer on which the pattern of %s would never end is refused", async (_, make) => {
  const output = await make();
  expect(await output.parse(ENDLESS)).toEqual({ problem: expect.stringContaining("took over 1 s") });
  expect(await output.parse("two words")).toEqual({ value: "two words" });
});

test("being slow does not get an answer past a pattern that it must not fit", async () => {
  const output = await outputFromJsonSchema({ not: { pattern: `${WORDS.source}|!` } });
  expect(await output.parse(ENDLESS)).toHaveProperty("problem");
});
