import * as z from "zod";

const count = z.int().min(0);

/** How many tests a suite's runner says it ran. An error counts as failed, and an expected failure as skipped. */
export const testCounts = z.object({ passed: count, failed: count, skipped: count });
export type TestCounts = z.infer<typeof testCounts>;

export function describeCounts({ passed, failed, skipped }: TestCounts): string {
  return `${passed} passed, ${failed} failed, ${skipped} skipped`;
}

/** A command that stands for the tests of whichever tree it is run on, with the runner asked to name each one. */
export const OWN_TESTS: readonly string[] = ["porthole:tests"];

const testResult = z.object({
  /** The same from one run to the next. */
  name: z.string(),
  status: z.enum(["passed", "failed", "skipped"]),
});
export type TestResult = z.infer<typeof testResult>;

/** `tests` are those that the output names, which may be fewer than it counts. */
export const tally = testCounts.extend({ tests: z.array(testResult) });
export type Tally = z.infer<typeof tally>;

export function failing(tally: Tally | undefined): string[] {
  return tally?.tests.flatMap(({ name, status }) => (status === "failed" ? name : [])) ?? [];
}
