// Leads from a line that only names or counts failures to the line that says what went wrong.

import type { Failure } from "../parse/steps.js";
import { CERTAIN } from "../score/judge.js";
import type { BuildLine } from "./build-lines.js";
import type { PhraseName } from "./phrases.js";

type Details = Map<BuildLine, BuildLine>;

/** A word with an underscore or an inner capital, as the names of tests have. */
const IDENTIFIER = /\b(?=\w*(?:[a-z]_[a-z]|[a-z][A-Z]))\w{6,}/g;
const EXPLANATIONS: PhraseName[] = ["assertion", "exception", "crash", "timeout"];
/** A statement of the test, as a runner quotes it. */
const SOURCE = /^\s*(?:assert|def|self\.)/;
const CLOSE_LINES = 4;
const MAX_REPORT_LINES = 300;

/** The detail of each failed test's name, each heading and each tally of failures that has one. */
export function detailsOf(lines: readonly BuildLine[], failures: readonly Failure[]): Details {
  const details = testDetails(lines);
  for (const [index, heading] of lines.entries()) {
    if (!heading.says.has("heading")) continue;
    const first = lines.slice(index + 1, index + 1 + MAX_REPORT_LINES).find(isMessage);
    if (first) details.set(heading, details.get(first) ?? first);
  }
  for (const { from, line: end } of failures) {
    const step = lines.filter(({ line }) => line >= from && line <= end);
    for (const [tally, first] of countedBy(step)) details.set(tally, details.get(first) ?? first);
  }
  return details;
}

/** A test's detail is under its name, or else under another line that names it, as runners list failures apart. */
function testDetails(lines: readonly BuildLine[]): Details {
  const details: Details = new Map();
  const byName = new Map<string, BuildLine>();
  const heads = [...lines.entries()].filter(([, { says }]) => says.has("failedTest"));
  for (const [index, head] of heads) {
    const detail = explains(head) ? head : detailIn(head, reportUnder(lines, index));
    const name = namesIn(head).at(-1);
    if (detail) details.set(head, detail);
    if (detail && name && !byName.has(name)) byName.set(name, detail);
  }
  for (const [, head] of heads) {
    const detail = namesIn(head)
      .map((name) => byName.get(name))
      .findLast(Boolean);
    if (detail && !details.has(head)) details.set(head, detail);
  }
  return details;
}

/** The lines under a failed test's name, up to those of the next test. */
function reportUnder(lines: readonly BuildLine[], index: number): BuildLine[] {
  const last = (lines[index]?.line ?? 0) + MAX_REPORT_LINES;
  const report: BuildLine[] = [];
  for (let row = lines[index + 1]; row && row.line <= last; row = lines[index + 1 + report.length]) {
    if (row.says.has("failedTest") || row.says.has("failedTally") || (row.routine && row.indent <= 2)) break;
    report.push(row);
  }
  return report;
}

/** Further down, only a line that is sure to be an error is told from quoted source and from what the test printed. */
function detailIn(head: BuildLine, report: readonly BuildLine[]): BuildLine | undefined {
  const detail = report.find((row, index) => {
    if (row.stamped || SOURCE.test(row.text)) return false;
    return index < CLOSE_LINES ? explains(row) || row.says.has("location") : row.weight >= CERTAIN && explains(row);
  });
  return detail ?? (report.length > CLOSE_LINES && /^[-_]{3}/.test(head.text) ? head : undefined);
}

/** It has words, and is no frame of a stack trace. */
export function isMessage({ frame, text }: BuildLine): boolean {
  return !frame && /\p{L}{2}/u.test(text);
}

function explains({ says }: BuildLine): boolean {
  return EXPLANATIONS.some((name) => says.has(name));
}

function namesIn({ text }: BuildLine): string[] {
  return text.replace(/\b\w*(?:Error|Exception):.*/, "").match(IDENTIFIER) ?? [];
}

/** For each tally of failures in a step, the first failed test, or else diagnostic, since the last tally that passed. */
function countedBy(step: readonly BuildLine[]): Details {
  const counted: Details = new Map();
  let firsts = new Map<PhraseName, BuildLine>();
  const kinds: PhraseName[] = ["failedTest", "compileError", "location"];
  for (const row of step) {
    const first = kinds.map((kind) => firsts.get(kind)).find(Boolean);
    if (row.says.has("failedTally") && !row.isReason && first) counted.set(row, first);
    if (row.says.has("passedTally")) firsts = new Map();
    for (const kind of kinds) if (row.says.has(kind) && !firsts.has(kind)) firsts.set(kind, row);
  }
  return counted;
}
