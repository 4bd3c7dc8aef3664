// What a change does, when it is installed and tested, that its base did not.
import { atLeast, type Severity } from "../../../contract/severity.js";
import { failing, type Tally } from "../../../contract/tally.js";
import { clip, plural } from "../../../contract/text.js";
import type { WatchFinding } from "../../../contract/watch.js";
import { OVERFLOW, steady } from "../../../watch/findings.js";

/** What one commit did. */
export interface Side {
  /** Why it did not come to the end of its tests, if it did not. */
  failure?: string;
  acts: WatchFinding[];
  /** Absent if it has no tests. */
  tests?: { exitCode: number; tally?: Tally };
}

export interface Difference
  extends Pick<WatchFinding, "rule" | "severity" | "identity" | "origins" | "process" | "script"> {
  /** It follows the name of who did it, or stands alone if `seen_by` is absent. */
  deed: string;
  seen_by?: WatchFinding["seen_by"];
}

export interface Comparison {
  differences: Difference[];
  /** Why there may be more. With any of these, the change has not passed. */
  gaps: string[];
}

const MAX_TEST_FINDINGS = 20;
/** A shell's codes for a command that it cannot find or start. */
const NOT_RUN = [126, 127];

export function compare(base: Side, head: Side): Comparison {
  const [baseGaps, headGaps] = [gapsIn(base, "The base"), gapsIn(head, "The change")];
  const known = new Set(base.acts.map(identityOf));
  const fresh = head.acts.filter((act) => isDeed(act) && !known.has(identityOf(act)));
  // What is usually harmless is grave only for being new, and a base that was cut short cannot show that it is.
  const graded = (severity: Severity) => (baseGaps.length > 0 || atLeast(severity, "high") ? severity : "high");
  const acts = [...new Map(fresh.toReversed().map((act) => [identityOf(act), act])).values()].reverse().map(
    ({ finding, deed = finding, ...act }): Difference => ({
      ...act,
      deed,
      severity: graded(act.severity),
      identity: identityOf({ ...act, finding, deed }),
    }),
  );
  const tests = baseGaps.length + headGaps.length === 0 ? compareTests(base, head) : { differences: [], gaps: [] };
  return { differences: [...acts, ...tests.differences], gaps: [...baseGaps, ...headGaps, ...tests.gaps] };
}

/** The others say that something was not seen. */
function isDeed({ rule }: WatchFinding): boolean {
  return rule !== "trace-incomplete";
}

function gapsIn({ failure, acts, tests }: Side, name: string): string[] {
  if (failure) return [`${name} could not be installed and tested: ${failure}`];
  if (tests && NOT_RUN.includes(tests.exitCode) && !tests.tally) {
    return [`${name} could not be tested: its test command cannot be run (exit code ${tests.exitCode})`];
  }
  return acts.filter((act) => !isDeed(act) || act.deed === OVERFLOW).map(({ deed }) => `${name} ${deed}`);
}

/**
 * A host is the same whoever tries it, and on whichever port. Any other act is the same only from the same package's
 * install, so that one package's habit is no cover for another.
 */
function identityOf({ rule, finding, deed = finding, origins: [origin] = [] }: WatchFinding): string {
  if (rule === "network-tried") return steady(deed.replace(/^.* (?=\S+$)/, "").replace(/:\d+$/, ""));
  const what = steady(deed)
    .replace(/\b(?:tried to write|wrote)\b/, "wrote")
    .replace(/\b(te?mp)[\w.-]+/gi, "$1*")
    .replace(/\d+(?:[-.:_T]\d+)*/g, "0");
  return `${rule} ${origin?.installing ? origin.package : ""} ${what}`;
}

function compareTests({ tests: before }: Side, { tests: after }: Side): Comparison {
  if (before && !after)
    return { differences: [], gaps: ["The base has tests, and the change has none that can be found"] };
  if (!after || after.exitCode === 0) {
    const ranNone = before?.tally?.passed && !after?.tally?.passed;
    return { differences: [], gaps: ranNone ? ["Tests pass at the base, and the change ends with none passed"] : [] };
  }
  const failedBefore = new Set(failing(before?.tally).map(steady));
  const isNamed = !before?.exitCode || failedBefore.size > 0;
  const named = isNamed ? failing(after.tally).filter((name) => !failedBefore.has(steady(name))) : [];
  const failed = (identity: string, deed: string): Difference => ({
    rule: "test-fails",
    severity: "high",
    identity,
    deed,
  });
  if (named.length > 0) {
    const rest = named.length - MAX_TEST_FINDINGS;
    const listed = named
      .slice(0, MAX_TEST_FINDINGS)
      .map((name) => failed(steady(name), `The test "${clip(name, 200)}" now fails`));
    return {
      differences: rest > 0 ? [...listed, failed("more", `${plural(rest, "more test")} now fail`)] : listed,
      gaps: [],
    };
  }
  if (!before?.exitCode) {
    return { differences: [failed("all", `The tests now fail, with exit code ${after.exitCode}`)], gaps: [] };
  }
  if (before.tally && after.tally?.passed && after.tally.failed > before.tally.failed) {
    const deed = `${plural(after.tally.failed, "test")} now fail, against ${before.tally.failed} at the base`;
    return { differences: [failed("count", deed)], gaps: [] };
  }
  const wentAsFar = before.tally && after.tally?.passed && after.tally.passed >= before.tally.passed;
  const gap = "The tests fail at the base too, and do not show that the change breaks no more";
  return { differences: [], gaps: wentAsFar ? [] : [gap] };
}
