import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LEVEL_WORDS } from "../../src/apps/triage/parse/level.js";
import { PREFIXES } from "../../src/apps/triage/parse/prefixes.js";
import { MARKS } from "../../src/apps/triage/parse/steps.js";
import { SIGNAL, weightAlone } from "../../src/apps/triage/score/judge.js";
import { Prefilter } from "../../src/apps/triage/score/prefilter.js";
import * as failures from "../../src/apps/triage/score/wording/failures.js";
import * as harmless from "../../src/apps/triage/score/wording/harmless.js";
import { SIGNAL_RULES } from "../../src/apps/triage/score/wording.js";
import { read, sliceFiles, textOf } from "./samples.js";

const prefilter = new Prefilter();

function isSeen(line: string) {
  const bytes = Buffer.from(`\n${line}\n`);
  return prefilter.next(new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 0) >= 0;
}

const weigh = (line: string) => weightAlone(read(line));

/** Lines that a pattern matches. fast-check knows no look-around, so they are made without it and then tried. */
function linesMatching(pattern: RegExp) {
  const source = pattern.source
    .replace(/\(\?<?[!=](?:\\.|\[(?:\\.|[^\]])*\]|\((?:\\.|[^()])*\)|[^()])*\)|\\b/g, "")
    .replace(/(?<![[\\])\^|(?<!\\)\$(?=[|)]|$)/g, "")
    .replace(/\{(\d+),(\d+)\}/g, (_, least) => `{${least},${Number(least) + 1}}`)
    .replaceAll("\\s", " ");
  const lines = fc.sample(fc.stringMatching(new RegExp(`^(?:${source})$`), { size: "xsmall" }), {
    numRuns: 150,
    seed: 1,
  });
  return lines.filter((line) => pattern.test(line));
}

test("each rule matches its example", () => {
  const rules = [...Object.values(failures), ...Object.values(harmless), PREFIXES].flat();
  expect(rules.length).toBeGreaterThan(90);
  expect(rules.filter(({ pattern, example }) => !pattern.test(example)).map(({ name }) => name)).toEqual([]);
});

test("the example of a failure is a signal, and that of a harmless line or part is none", () => {
  expect(SIGNAL_RULES.filter(({ example }) => weigh(example) < SIGNAL)).toEqual([]);
  const rules = [...harmless.HARMLESS_LINES, ...harmless.LOOK_ALIKE_PARTS, ...harmless.BOILERPLATE_LINES];
  expect(rules.filter(({ example }) => weigh(example) >= SIGNAL)).toEqual([]);
});

describe("the prefilter lets through", () => {
  test("not every line", () => {
    expect(isSeen("2026-01-31T09:00:00Z INFO served order 7 in 12 ms")).toBe(false);
  });

  test.each([...SIGNAL_RULES, ...MARKS.map(([name, pattern]) => ({ name, pattern }))])(
    "lines of $name",
    ({ pattern }) => {
      const lines = linesMatching(pattern);
      expect(lines.length).toBeGreaterThan(10);
      const wrapped = lines.flatMap((line) => [line, `shop-1  | ${line}`, JSON.stringify({ log: line })]);
      expect(wrapped.find((line) => !isSeen(line))).toBeUndefined();
    },
  );

  test("each level from warning up, however it is written", () => {
    const words = [...LEVEL_WORDS.warning, ...LEVEL_WORDS.error, ...LEVEL_WORDS.fatal];
    const ascii = (json: string) =>
      json.replace(/[^ -~]/g, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`);
    const lines = words.flatMap((word) => [
      `09:00:00 ${word.toUpperCase()} x`,
      `09:00:00 \x1b[1m${word.toUpperCase()}\x1b[0m x`,
      `09:00:00 [${word}] x`,
      JSON.stringify({ level: word }),
      ascii(JSON.stringify({ level: word })),
    ]);
    const numbers = {
      level: [3, 40, 50, 60, 300, 400, 500],
      PRIORITY: [0, 3, 4],
      Level: [1, 2, 3],
      severityNumber: [13, 17, 24],
      severityLevel: [2, 4],
    };
    for (const [name, values] of Object.entries(numbers)) {
      for (const value of values.flatMap((number) => [`${number}`, ` ${number}`, `"${number}"`, ` "${number}"`])) {
        lines.push(`{"${name}":${value},"msg":"x"}`, JSON.stringify({ log: `{"${name}":${value},"msg":"x"}` }));
      }
    }
    lines.push(
      "<3>x",
      "<11>x",
      "E, [2026-01-31T09:00:00] x",
      "01-31 09:00:00.000   81   81 E Depot: x",
      '{"s":"E","msg":"x"}',
    );
    expect(lines.filter((line) => weigh(line) < SIGNAL)).toEqual([]);
    expect(lines.filter((line) => !isSeen(line)).join(" ")).toBe("");
  });
});

test.each([
  ["errors:0", "errors:3"],
  ["worker exited with code 0", "worker exited with code 3"],
  ["error page status=404", "error page status=511"],
  ['{"level":30,"msg":"sync","error":null}', '{"level":40,"msg":"sync","error":null}'],
  ['{"Level":"4","msg":"sync","error":null}', '{"Level":"2","msg":"sync","error":null}'],
  ["<14>error page", "<11>error page"],
  ["shop-1  | I0131 09:00:00.000001 1 a.go:9] error page", "shop-1  | E0131 09:00:00.000001 1 a.go:9] error page"],
])("many lines of %s do not hide %s", async (harmless, suspect) => {
  const routine = `${harmless}\n`.repeat(9);
  expect(textOf(await sliceFiles({ log: routine }))).toBe("");
  expect((await sliceFiles({ log: `${routine}${suspect}\n` })).slices[0].windows[0].suspects).toEqual([10]);
});
