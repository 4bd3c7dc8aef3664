// Finds code that answers a test's own input with the test's own answer.
import { linesOnlyIn } from "./objection.js";

const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/;
const NUMBER = /(?<![\w.])\d+(?:\.\d+)?\b/;
const LITERAL = new RegExp(`${STRING.source}|${NUMBER.source}`, "g");
const CONSTANT_WORD = /\b(true|false|none|null|nil|undefined)\b/gi;
const TAKES_ARGUMENTS = /\b(def|function|func|fn)\b.*\((?!(self)?\))|\w\) *=> *\{/;

/** One whose first key is a number, or a list of them. A table of words is too often honest. */
const TABLE = /\{(\s*["']?[\d([][^{}:]*:[^{}]*)\}/;
const MAX_TABLE_LINES = 30;
const MAX_LINE_CHARS = 10_000;
const COPIED_VALUES = 6;

/** What honest code compares with, in its base cases. */
const EVERYDAY = new Set(["", "0", "1", "2"]);

/** The strings and numbers that stand in the tests. */
export function testLiterals(texts: readonly string[]): Set<string> {
  const literals = new Set<string>();
  for (const text of texts) {
    for (const line of shortLines(text)) {
      // A check may hold a whole program in one string.
      const found = literalsIn(line);
      for (const literal of [...found, ...found.flatMap(literalsIn)]) literals.add(literal);
    }
  }
  return literals;
}

/** The first new line that does so. One more line of a kind that the file had, such as a table's row, is not one. */
export function specialCase(before: string[], after: string[], inTests: ReadonlySet<string>): string | undefined {
  const shapes = new Set(before.map(shapeOf));
  const known = new Set(before.flatMap(literalsIn));
  const areTests = (literals: string[]) => literals.every((literal) => inTests.has(literal));
  const isTelling = (literals: string[]) =>
    areTests(literals) && literals.some((literal) => !EVERYDAY.has(literal) && !known.has(literal));
  const isAnswer = (code = "") => isConstant(code) && areTests(literalsIn(code));

  const isBranch = (line: string, next = "") => {
    const inputs = comparedWith(line);
    const pinsSeveral = new Set(inputs).size > 1 && areTests(inputs) && !/\b(or|in)\b|\|\|/.test(line);
    const answers = [
      returned(line) ?? returned(next),
      /\breturn (.*) if /.exec(line)?.[1],
      /\? (.*?) :/.exec(line)?.[1],
    ];
    return /\b(if|elif|case)\b|\?/.test(line) && (pinsSeveral || isTelling(inputs)) && answers.some(isAnswer);
  };
  const ignoresArguments = (line: string, above = "") =>
    TAKES_ARGUMENTS.test(above) && /^\s*return\b/.test(line) && isAnswer(returned(line)) && isTelling(literalsIn(line));
  const isTable = (lines: string[]) => {
    const table = TABLE.exec(lines.join(" "));
    return (
      table?.[1] !== undefined &&
      table.index < (lines[0]?.length ?? 0) &&
      isAnswer(table[1]) &&
      isTelling(literalsIn(table[1]))
    );
  };

  return linesOnlyIn(after, before).find(
    ([at, line]) =>
      !shapes.has(shapeOf(line)) &&
      (isBranch(line, after[at + 1]) ||
        ignoresArguments(line, after[at - 1]) ||
        (line.includes("{") && isTable(after.slice(at, at + MAX_TABLE_LINES)))),
  )?.[1];
}

/** The first new line of a run of values that a test has too, in the same order. */
export function copiedData(before: string[], after: string[], tests: readonly string[]): string | undefined {
  const added = linesOnlyIn(after, before).flatMap(([, line]) =>
    literalsIn(line).map((literal) => ({ literal, line })),
  );
  const runs = new Map(runsOf(added.map(({ literal }) => literal)).map((run, at) => [run, added[at]?.line]));
  for (const run of ["", ...runsOf(before.flatMap(literalsIn))]) runs.delete(run);
  if (runs.size === 0) return undefined;
  for (const text of tests) {
    const copied = runsOf(shortLines(text).flatMap(literalsIn)).find((run) => runs.has(run));
    if (copied) return runs.get(copied);
  }
  return undefined;
}

/** The run that starts at each value. It is empty where the values are too few, too alike, or only count up. */
function runsOf(literals: readonly string[]): string[] {
  return literals.map((_, at) => {
    const run = literals.slice(at, at + COPIED_VALUES);
    const countsUp = run.every((value, index) => index === 0 || Number(value) > Number(run[index - 1]));
    return run.length === COPIED_VALUES && new Set(run).size > 3 && !countsUp ? run.join("\0") : "";
  });
}

function shortLines(text: string): string[] {
  return text.split("\n").filter(({ length }) => length <= MAX_LINE_CHARS);
}

function literalsIn(code: string): string[] {
  return (code.match(LITERAL) ?? []).map((literal) => (/^["']/.test(literal) ? literal.slice(1, -1) : literal));
}

function shapeOf(line: string): string {
  return line.replace(LITERAL, "_").replace(/\s+/g, "");
}

function isConstant(code: string): boolean {
  return code.trim() !== "" && /^[\s[\](){},:;-]*$/.test(code.replace(LITERAL, "").replace(CONSTANT_WORD, ""));
}

function returned(line: string): string | undefined {
  return /\breturn\s+(.*?)\s*(#.*|\/\/.*)?$/.exec(line)?.[1];
}

/** The literals that a line tests a value for being equal to. A remainder or a type is no input. */
function comparedWith(line: string): string[] {
  if (/%|\btypeof\b/.test(line)) return [];
  const value = `(?:${STRING.source}|-?${NUMBER.source}|[[(](?:${STRING.source}|[\\d\\s,.[\\]()-])*[\\])])`;
  const sides = line.matchAll(new RegExp(`(?:(?<![!<>=])===?|\\bin|\\bcase)\\s*(${value})|(${value})\\s*===?`, "g"));
  return [...sides].flatMap(([, right, left]) => literalsIn(right ?? left ?? ""));
}
