// How the proof reads the runs of a check. fix.containers.test.ts has real ones.
import { expect, it } from "vitest";
import { withText } from "../../src/apps/fix/patch.js";
import { Proof } from "../../src/apps/fix/proof/proof.js";
import { objectToResult } from "../../src/apps/fix/proof/tallies.js";

const run = (exit_code, tests?: Record<string, string>) => {
  const named = Object.entries(tests ?? {}).map(([name, status]) => ({ name, status }));
  const count = (wanted) => named.filter(({ status }) => status === wanted).length;
  const tally = tests && { passed: count("passed"), failed: count("failed"), skipped: count("skipped"), tests: named };
  return { exit_code, output: "", ms: 10, tally } as never;
};

it.each([
  [undefined, { a: "passed", b: "failed" }, 0, { a: "passed", b: "passed" }],
  [undefined, { "calc.test.js": "failed" }, 0, { a: "passed", b: "skipped" }],
  [undefined, { a: "failed" }, 0, { "a > inner": "passed" }],
  ["still-fails", { a: "passed", b: "failed" }, 0, { a: "passed", b: "failed" }],
  ["breaks-tests", { a: "passed", b: "failed" }, 1, { a: "failed", b: "passed" }],
  ["skips-tests", { a: "passed", b: "failed" }, 0, { a: "skipped", b: "passed", c: "passed" }],
  ["exits-early", { a: "passed", b: "failed" }, 0, { a: "passed", c: "passed" }],
  ["exits-early", { a: "passed", b: "failed" }, 0, { b: "passed" }],
  ["exits-early", { "calc.test.js": "failed" }, 0, { a: "skipped" }],
  ["exits-early", { a: "failed" }, 0, undefined],
])("gives %s for %j, and then exit code %i with %j", (rule, before, code, after) => {
  expect(objectToResult(run(1, before), run(code, after))?.rule).toBe(rule);
});

/** The check exits with each code of a list in turn, and then with its last. */
function proofWith(codes: { original: number[]; patched: number[] }) {
  const before = withText(new Map(), "a.py", "x = 1\n");
  const patch = { changes: [{ path: "a.py", change: "modified" }], before, after: withText(before, "a.py", "x = 2\n") };
  const terms = { check: "check", sources: new Map(), checkFiles: new Set<string>(), isProtected: () => false };
  const next = (list) => (list.length > 1 ? list.shift() : list[0]);
  const proof = new Proof(terms, before, run(1), async (_, purpose) => run(next(codes[purpose])));
  return { proof, judge: () => proof.judge(patch as never) };
}

it("accepts a patch only if the check fails each time without it, and passes each time with it", async () => {
  const steady = proofWith({ original: [1], patched: [0] });
  expect(await steady.proof.failsSteadily()).toBe(true);
  expect(await steady.judge()).toMatchObject({ passes: 4, canary: false });

  expect(await proofWith({ original: [1, 0], patched: [0] }).proof.failsSteadily()).toBe(false);
  expect(await proofWith({ original: [1, 1, 0], patched: [0] }).judge()).toMatchObject({ rule: "flaky" });
  expect(await proofWith({ original: [1], patched: [0, 0, 1] }).judge()).toMatchObject({ rule: "flaky" });
});
