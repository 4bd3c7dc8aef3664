import fc from "fast-check";
import { expect, test } from "vitest";
import type { Contract } from "../../src/contract/contract.js";
import { MAX_ANSWER_BYTES } from "../../src/contract/protocol.js";
import { SEVERITIES } from "../../src/contract/severity.js";
import { stage } from "../../src/material/stage.js";
import type { Standard } from "../../src/validator/checks.js";
import { NAMED_OUTPUTS, outputFromJsonSchema, outputFromZod } from "../../src/validator/output.js";
import { validate } from "../../src/validator/validate.js";

const RUNS = { seed: 1, numRuns: 1000 };

const anything = await outputFromJsonSchema({});
const outputs = fc.constantFrom(anything, ...Object.values(NAMED_OUTPUTS).map(outputFromZod));
const finding = outputFromZod(NAMED_OUTPUTS.finding);

/** Names that clash with one another once they are staged, or look like citations themselves. */
const file = fc.constantFrom("a.log", "A.log", "2-A.log", "x/a.log", "a b.log", "a_b.log", "a.log:1", "__proto__");
const spans = fc.uniqueArray(fc.record({ file, first: fc.integer({ min: 1, max: 6 }), count: fc.nat(4) }), {
  minLength: 1,
  maxLength: 3,
  selector: (span) => span.file,
});
type Span = { file: string; first: number; count: number };

const numbersOf = ({ first, count }: Span) => Array.from({ length: count }, (_, index) => first + index);

/** Each line says where it is from, so that a citation can be checked without the validator's own look-up. */
function standardOf(given: Span[]): Standard {
  const windows = given.map((span) => ({
    file: span.file,
    start_line: span.first,
    text: numbersOf(span)
      .map((line) => `line ${line} of ${span.file}\n`)
      .join(""),
  }));
  return { sliceId: "s1", contract: { max_words: 1000 } as Contract, windows: stage(windows).windows, told: [] };
}

const line = fc.oneof(
  { arbitrary: fc.integer({ min: -1, max: 11 }).map(String), weight: 8 },
  fc.constantFrom("", "01", "1.0", "1e0", "0x1", "1-2", " 1", "1\n", "١", "NaN", "9".repeat(400)),
);
const reference = fc.tuple(file, line).map((parts) => parts.join(":"));
const claim = fc.record({
  slice_id: fc.constant("s1"),
  finding: fc.oneof(fc.constant("It failed."), fc.string({ unit: "binary" })),
  severity: fc.constantFrom(...SEVERITIES),
  evidence: fc.array(fc.oneof({ arbitrary: reference, weight: 8 }, fc.jsonValue()), { maxLength: 2 }),
});
const value = fc.oneof(claim, fc.record({ findings: fc.array(claim, { maxLength: 2 }) }), fc.jsonValue());
const text = fc.oneof(
  { arbitrary: value.map((each) => JSON.stringify(each)), weight: 6 },
  fc.tuple(value, fc.nat(100)).map(([each, length]) => JSON.stringify(each).slice(0, length)),
  fc.string({ unit: "binary" }),
);

test("any answer gets a verdict, and an accepted one cites only lines of its windows", async () => {
  let cited = 0;
  const property = fc.asyncProperty(spans, text, outputs, async (given, said, output) => {
    const verdict = await validate({ text: said, cut_off: false }, output, standardOf(given));
    if (!verdict.accepted) return void expect(verdict.reason).not.toBe("");
    const inside = given.flatMap((span) => numbersOf(span).map((number) => `${span.file}:${number}`));
    for (const citation of verdict.citations) {
      expect(inside).toContain(`${citation.file}:${citation.line}`);
      expect(citation.text).toBe(`line ${citation.line} of ${citation.file}`);
      cited++;
    }
    JSON.stringify(verdict.value, (key, part) => {
      if (key === "evidence" && Array.isArray(part)) expect(inside).toEqual(expect.arrayContaining(part));
      return part;
    });
  });
  await fc.assert(property, { ...RUNS, numRuns: 5000 });
  expect(cited).toBeGreaterThan(10);
});

test("a citation is accepted if, and only if, its line is in the window", async () => {
  const property = fc.asyncProperty(spans, line, async (given, number) => {
    const [span] = given as [Span];
    const said = { slice_id: "s1", finding: "It failed.", severity: "high", evidence: [`${span.file}:${number}`] };
    const verdict = await validate({ text: JSON.stringify(said), cut_off: false }, finding, standardOf([span]));
    const inside = numbersOf(span).map(String).includes(number);
    expect(verdict).toMatchObject(inside ? { accepted: true } : { accepted: false, check: "citation" });
  });
  await fc.assert(property, RUNS);
});

test("answers of the greatest length, made to send a pattern or a walk astray, get a verdict", async () => {
  const unit = fc.string({ unit: fc.constantFrom(..."aA1_./:-'\"`“ []{}\\"), minLength: 1, maxLength: 4 });
  const standard = { ...standardOf([{ file: "a.log", first: 1, count: 3 }]), contract: {} as Contract };
  const property = fc.asyncProperty(unit, async (part) => {
    const long = part.repeat(MAX_ANSWER_BYTES / 2 / part.length);
    const claims = [
      { finding: long, evidence: ["a.log:1"] },
      { finding: "It failed.", evidence: [long] },
    ];
    for (const said of [long, ...claims.map((each) => JSON.stringify(each))]) {
      expect(await validate({ text: said, cut_off: false }, anything, standard)).toHaveProperty("accepted");
    }
  });
  await fc.assert(property, { ...RUNS, numRuns: 50 });
});
