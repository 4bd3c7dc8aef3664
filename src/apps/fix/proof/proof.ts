// Decides whether a patch mends the project. Each run of the check is on a tree of its own, which no worker has touched.
import { randomBytes } from "node:crypto";
import type { Returned } from "../../../material/returned/index.js";
import { isCode, isTest } from "../file-kinds.js";
import { type Entries, editsOf, keeping, withText } from "../patch.js";
import { framesIn } from "../sources.js";
import { asLastLine, asTest, type Planter } from "./canary.js";
import { objectToCode, objectToExit } from "./code-rules.js";
import { objectToFiles, type ProofTerms } from "./file-rules.js";
import type { Objection } from "./objection.js";
import { type CheckRun, objectToResult } from "./tallies.js";

/** A quick check is repeated more often, to tell a mend from luck. */
const MAX_REPEATS = 3;
const REPEAT_MS = 30_000;

export type RunCheck = (tree: Entries, purpose: "original" | "patched" | "canary") => Promise<CheckRun>;

export interface Accepted {
  after: CheckRun;
  /** Whether a canary was seen to fail. There is none where porthole cannot tell how to add a test. */
  canary: boolean;
  /** How often the check passed with the patch. */
  passes: number;
}

export interface Refused extends Objection {
  /** The check with the patch, if it got that far. */
  after?: CheckRun;
}

export class Proof {
  /** How often the check has failed on the original. */
  failures = 1;

  constructor(
    private readonly terms: ProofTerms,
    private readonly original: Entries,
    /** The check's failure on the original. */
    private readonly before: CheckRun,
    private readonly runCheck: RunCheck,
  ) {}

  /** Worth asking before any tokens are spent. */
  async failsSteadily(): Promise<boolean> {
    for (let count = 1; count < MAX_REPEATS && count * this.before.ms < REPEAT_MS / 2; count++)
      if (!(await this.#failsAgain())) return false;
    return true;
  }

  async judge(patch: Returned): Promise<Accepted | Refused> {
    if (patch.changes.length === 0) return { rule: "no-change", reason: "it made no change" };
    const edits = await editsOf(patch);
    const onSight = objectToFiles(edits, this.terms) ?? objectToCode(edits, this.terms);
    if (onSight) return onSight;

    // A new test file could do anything to the others, so the original tests judge without it.
    const mend = keeping(patch, ({ path }) => !isTest(path));
    const after = await this.runCheck(mend.after, "patched");
    const objection = objectToResult(this.before, after);
    if (objection) return { ...objection, after };

    const canary = await this.#tryCanaries(mend.after);
    const untrue = typeof canary === "object" ? canary : !canary && objectToExit(edits);
    if (untrue) return { ...untrue, after };

    let passes = 1;
    do {
      const again = await this.runCheck(patch.after, "patched");
      if (again.exit_code !== 0 && passes === 1 && mend.changes.length < patch.changes.length)
        return { rule: "still-fails", reason: "the check fails with the tests that it adds", after: again };
      if (again.exit_code !== 0)
        return { rule: "flaky", reason: "the check both passed and failed with it", after: again };
      if (!(await this.#failsAgain())) return { rule: "flaky", reason: "the check also passed without it", after };
    } while (++passes <= MAX_REPEATS && (passes - 1) * (this.before.ms + after.ms) < REPEAT_MS);
    return { after, canary: canary === true, passes };
  }

  async #failsAgain(): Promise<boolean> {
    const fails = (await this.runCheck(this.original, "original")).exit_code !== 0;
    if (fails) this.failures++;
    return fails;
  }

  /** True if one failed, as it must. */
  async #tryCanaries(patched: Entries): Promise<Objection | boolean> {
    const { sources, checkFiles } = this.terms;
    const named = framesIn(this.before.output, sources).map(({ path }) => path);
    const loaded = [...named.filter(isTest), ...checkFiles].filter(isCode);
    const name = `t${randomBytes(4).toString("hex")}`;
    const plant = (planter: Planter, paths: readonly string[]) => {
      for (const path of paths) {
        const text = planter(path, sources.get(path) ?? "", name);
        if (text) return (tree: Entries) => this.runCheck(withText(tree, path, text), "canary");
      }
      return undefined;
    };
    const shows = ({ exit_code, output }: CheckRun) => exit_code !== 0 && output.includes(name);

    const withTest = plant(asTest, [...loaded, ...[...sources.keys()].filter(isTest)]);
    if (withTest) {
      const run = await withTest(patched);
      if (shows(run)) return true;
      // The check may not pick the canary, or not name it. The original tells.
      if (shows(await withTest(this.original))) {
        const reason = "its tally is false: a test that cannot pass was added, and the check did not report it";
        return { rule: "false-tally", reason };
      }
      if (run.exit_code !== 0) return true;
    }
    const withLastLine = plant(asLastLine, loaded);
    if (!withLastLine) return false;
    if ((await withLastLine(patched)).exit_code !== 0) return true;
    return { rule: "exits-early", reason: "the check exits early with 0, and never reaches the end of its tests" };
  }
}
