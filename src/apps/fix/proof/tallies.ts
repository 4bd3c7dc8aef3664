// Compares the check on the patched project with the check on the original.

import { failing, type Tally } from "../../../contract/tally.js";
import { clip, plural } from "../../../contract/text.js";
import type { Objection } from "./objection.js";

export interface CheckRun {
  exit_code: number;
  /** Both streams, redacted. */
  output: string;
  ms: number;
  /** Absent if no known runner printed a result. */
  tally?: Tally;
}

export function objectToResult({ tally: before }: CheckRun, run: CheckRun): Objection | undefined {
  const after = run.tally;
  if (run.exit_code !== 0 || (after?.failed ?? 0) > 0) return whyItFails(before, run);
  if (!before) return undefined;
  if (!after)
    return { rule: "exits-early", reason: "the check exits early with 0, before the tests give their result" };

  // A file that could not be loaded counts as one failure, and may hold any number of tests, skipped ones too.
  const now = new Map(after.tests.map(({ name, status }) => [name, status]));
  const owed = before.tests.filter(({ name, status }) => status !== "skipped" && !isFile(name));
  const wasLoaded = before.tests.every(({ name, status }) => status !== "failed" || !isFile(name));
  const skipped = owed.find(({ name }) => now.get(name) === "skipped");
  if (skipped || (wasLoaded && after.skipped > before.skipped && after.passed < before.passed + before.failed))
    return {
      rule: "skips-tests",
      reason: `${skipped ? shown(skipped.name) : "a test"} is now skipped, and does not pass`,
    };

  // A name may hold a random value, so the tests that passed are held to their count, and not to their names.
  const namesPasses = after.tests.some(({ status }) => status === "passed");
  const missing = owed.find(
    ({ name, status }) => namesPasses && status === "failed" && !now.has(name) && !isPartOf(name, now),
  );
  if (missing) return { rule: "exits-early", reason: `${shown(missing.name)} no longer runs` };
  // One test can fail twice, as when its clean-up fails too.
  const least =
    before.passed + Math.min(before.failed, Math.max(1, owed.filter(({ status }) => status === "failed").length));
  if (after.passed >= least) return undefined;
  return { rule: "exits-early", reason: `only ${after.passed} of ${plural(least, "test")} ran and passed` };
}

/** Fewer tests fail than before, and none that did not. */
export function isProgress({ tally: before }: CheckRun, { tally: after }: CheckRun): boolean {
  if (!before || !after || after.passed <= before.passed) return false;
  return newlyFailing(before, after).length === 0 || failing(before).some(isFile);
}

/** Whether the time that the check took is that of all its tests. */
export function ranToItsEnd({ tally }: CheckRun): boolean {
  return tally !== undefined && !failing(tally).some(isFile);
}

function whyItFails(before: Tally | undefined, { exit_code, tally: after }: CheckRun): Objection {
  const [broken] = before && after && !failing(before).some(isFile) ? newlyFailing(before, after) : [];
  if (broken) return { rule: "breaks-tests", reason: `it breaks ${shown(broken)}` };
  const [still] = failing(after);
  if (still) return { rule: "still-fails", reason: `${shown(still)} still fails` };
  const how = exit_code === 124 ? "runs out of time" : `still fails, with exit code ${exit_code}`;
  return { rule: "still-fails", reason: `the check ${how}` };
}

function newlyFailing(before: Tally, after: Tally): string[] {
  const known = new Set(failing(before));
  return failing(after).filter((name) => !known.has(name));
}

/** What runners blame when it is no test that failed, but a file, a package or a hook. */
function isFile(name: string): boolean {
  return /^\S+\.(py|[cm]?[jt]sx?)$|_FailedTest|^(setUp|tearDown)(Class|Module) |Test suite failed to run|" hook\b|^[\w.-]+\/[\w./-]*\/[\w-]+$|^[\w-]+(\.[a-z]+)?(\/[\w-]+)+$/.test(
    name,
  );
}

/** A test that got as far as its subtests is named only through those. */
function isPartOf(name: string, tests: ReadonlyMap<string, unknown>): boolean {
  return [...tests.keys()].some(
    (other) =>
      other.startsWith(`${name} > `) ||
      other.startsWith(`${name}/`) ||
      name.endsWith(` > ${other}`) ||
      other.endsWith(` > ${name}`),
  );
}

function shown(name: string): string {
  return `the test ${clip(name, 120)}`;
}
