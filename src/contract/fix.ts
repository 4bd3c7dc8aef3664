// What `porthole fix` adds to a run's result.
import * as z from "zod";
import { testCounts } from "./tally.js";

const text = z.string();
const count = z.number();

const checked = z.object({
  exit_code: count,
  /** Absent if the check is no test runner that porthole knows. */
  tests: testCounts.optional(),
  /** The first of them, by name. */
  failing: z.array(text),
  /** How often the check was run to this end, each time in a fresh workspace. */
  runs: count,
});
export type Checked = z.infer<typeof checked>;

export const fixReport = z.object({
  /** `flaky`: the check both passed and failed on the same files, so it can prove nothing. */
  outcome: z.enum(["fixed", "nothing-to-fix", "not-fixed", "flaky"]),
  check: text,
  before: checked,
  /** With the accepted patch. */
  after: checked.optional(),
  tries: z.array(
    z.object({
      way: text,
      model: text.nullable(),
      tokens: count,
      /** The rule that refused the patch, and why. Both are null if it was accepted. The list of rules may grow. */
      rule: text.nullable(),
      reason: text.nullable(),
    }),
  ),
  /** The accepted patch, redacted. */
  patch: text.optional(),
  /** Secrets or binary files are left out of `patch`, so only the one that `--patch` saves can be applied. */
  patch_is_partial: z.literal(true).optional(),
  /** Whether a test that cannot pass was added, and seen to fail. */
  canary: z.boolean().optional(),
});
export type FixReport = z.infer<typeof fixReport>;
