// What is known of a line of a failed build: what it says, where it stands, and what is around it.

import type { Failure, Outline } from "../parse/steps.js";
import { CERTAIN, SIGNAL } from "../score/judge.js";
import { type BuildLine, buildLinesOf } from "./build-lines.js";
import { detailsOf, isMessage } from "./details.js";
import type { PhraseName } from "./phrases.js";
import { bodyAt, type Survey } from "./survey.js";

/** The log of a build that failed. */
export interface Build {
  lines: Survey;
  outline: Outline;
  /** Whether a passing run has lines of this template too. */
  isUsual(template: string): boolean;
}

/** A line that could be the cause. A feature is true or false, or an amount from 0 to about 1. */
export interface Suspect {
  line: number;
  features: Partial<Record<PhraseName, boolean>> & ReturnType<typeof surroundingsOf>;
}

export type FeatureName = keyof Suspect["features"];

/** What lies between the start of its step and a line. */
interface Behind {
  failure: Failure | undefined;
  reasons: number;
  signals: number;
  /** The templates of all earlier lines, in any step. */
  templates: Set<string>;
}

/** What lies between a line and the end of the next failed step. */
interface Ahead {
  lines: number;
  /** The nearest count of tests. */
  tally?: PhraseName;
}

interface Context {
  build: Build;
  above: BuildLine[];
  below: BuildLine[];
  behind: Behind;
  ahead: Ahead;
  firstFailedTest: BuildLine | undefined;
}

const NEAR_END_LINES = 15;
const FAR_LINES = 1000;

/** A failed test's name, a heading or a tally stands for the line with its detail, so one line can be a suspect more than once. */
export function suspectsOf(build: Build): Suspect[] {
  const { failures, standing } = build.outline;
  const rows = buildLinesOf(build.lines);
  const details = detailsOf(rows, failures);
  const aheads = aheadOf(rows, failures);
  const firstFailedTest = rows.find(({ says, line }) => says.has("failedTest") && standing(line) > 0.3);
  const behind: Behind = { failure: undefined, reasons: 0, signals: 0, templates: new Set() };
  const suspects: Suspect[] = [];
  for (const [index, row] of rows.entries()) {
    const failure = failures.find(({ from, line }) => row.line >= from && row.line <= line);
    if (failure !== behind.failure) Object.assign(behind, { failure, reasons: 0, signals: 0 });
    const ahead = aheads[index] ?? { lines: FAR_LINES };
    const isTelling = row.weight > 0 || row.says.size > 0 || (rows[index - 1]?.weight ?? 0) >= SIGNAL;
    if (isMessage(row) && (isTelling || ahead.lines <= NEAR_END_LINES)) {
      const above = rows.slice(Math.max(0, index - 3), index).filter(({ line }) => row.line - line <= 6);
      const below = rows.slice(index + 1, index + 5).filter(({ line }) => line - row.line <= 8);
      const said = Object.fromEntries([...row.says].map((name) => [name, true]));
      const surroundings = surroundingsOf(row, { build, above, below, behind, ahead, firstFailedTest });
      suspects.push({ line: (details.get(row) ?? row).line, features: Object.assign(said, surroundings) });
    }
    behind.templates.add(row.template);
    behind.reasons += Number(row.isReason);
    behind.signals += Number(row.weight >= SIGNAL);
  }
  return suspects;
}

function surroundingsOf(row: BuildLine, { build, above, below, behind, ahead, firstFailedTest }: Context) {
  const { line, weight, template } = row;
  const inFailedStep = behind.failure !== undefined;
  const any = (rows: BuildLine[], name: PhraseName): boolean => rows.some(({ says }) => says.has(name));
  return {
    signal: weight >= SIGNAL,
    certain: weight >= CERTAIN,
    plain: weight === 0 && row.says.size === 0,
    unexplained: weight >= SIGNAL && row.says.size === 0,
    routine: row.routine,
    stamped: row.stamped,
    indented: row.indent > 0,
    words: Math.min(12, template.split(" ").length) / 12,
    saidBefore: behind.templates.has(template),
    inBaseline: build.isUsual(template),
    inFailedStep,
    endsStep: line === behind.failure?.line,
    inFirstFailedStep: behind.failure === build.outline.failures[0],
    standing: build.outline.standing(line),
    linesToEnd: amount(ahead.lines),
    lastWords: inFailedStep && ahead.lines > 0 && ahead.lines <= 3,
    reasonsBefore: amount(behind.reasons),
    firstReason: inFailedStep && row.isReason && behind.reasons === 0,
    firstSignal: inFailedStep && weight >= SIGNAL && behind.signals === 0,
    reasonNearEnd: row.isReason ? 1 / (1 + ahead.lines / 30) : 0,
    firstFailedTest: [...above, row].some((other) => other === firstFailedTest),
    apartFromFailedTests: firstFailedTest !== undefined && !any([...above, row], "failedTest"),
    beforeFailedTally: ahead.tally === "failedTally",
    beforePassedTally: ahead.tally === "passedTally",
    hasBody: bodyAt(build.lines, line).end > line,
    underFailedTest: any(above, "failedTest"),
    underHeading: any(above, "heading"),
    aboveFrame: below.some(({ frame }) => frame),
    aboveGaveUp: any(below, "gaveUp"),
  };
}

/** A count on a scale of logarithms: 0 for none, and 1 for a hundred. */
function amount(count: number): number {
  return Math.log1p(count) / Math.log(101);
}

function aheadOf(rows: readonly BuildLine[], failures: readonly Failure[]): Ahead[] {
  const result: Ahead[] = [];
  let ahead: Ahead = { lines: FAR_LINES };
  let next = Infinity;
  for (const { line, says } of rows.toReversed()) {
    if (failures.some((failure) => failure.line >= line && failure.line < next)) ahead = { lines: 0 };
    // Blank lines do not count, but a stretch that was not surveyed does.
    else if (next - line > 10 && next < Infinity) ahead = { ...ahead, lines: ahead.lines + next - line };
    result.push(ahead);
    const tally = (["failedTally", "passedTally"] as const).find((name) => says.has(name));
    ahead = { lines: ahead.lines + 1, tally: tally ?? ahead.tally };
    next = line;
  }
  return result.reverse();
}
