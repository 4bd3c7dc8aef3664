import * as z from "zod";

const count = z.int().min(0);

/** How many tests a suite's runner says it ran. An error counts as failed, and an expected failure as skipped. */
export const testCounts = z.object({ passed: count, failed: count, skipped: count });
export type TestCounts = z.infer<typeof testCounts>;

export function describeCounts({ passed, failed, skipped }: TestCounts): string {
  return `${passed} passed, ${failed} failed, ${skipped} skipped`;
}
