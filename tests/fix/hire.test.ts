// When porthole's own worker has the check traced first.
import { expect, it, vi } from "vitest";
import { hire } from "../../src/apps/fix/hire.js";
import { SandboxLost } from "../../src/workspace/lost.js";

const scope = {
  settings: { models: { worker: "small" }, maxEscalations: 0 },
  signal: new AbortController().signal,
  endpoints: async () => ({ choose: (model) => model, digest() {} }),
};

function assignment(functions: number) {
  const sources = new Map([
    ["calc.py", "def add(a, b):\n    return a - b\n".repeat(functions)],
    ["test_calc.py", "assert True\n".repeat(500)],
  ]);
  const tally = { passed: 0, failed: 1, skipped: 0, tests: [{ name: "test_add", status: "failed" }] };
  return { check: "pytest", sources, before: { ms: 100, tally } };
}

it("traces no code that one prompt shows whole", async () => {
  const open = vi.fn();
  await hire(scope, {}, assignment(1), open);
  expect(open).not.toHaveBeenCalled();
});

it("goes on without the trace if its container is lost", async () => {
  const lost = new SandboxLost({ failure: "out-of-memory", reason: "it ran out of memory" });
  const box = { write: async () => {}, exec: vi.fn(() => Promise.reject(lost)), close: vi.fn() };
  expect(await hire(scope, {}, assignment(100), async () => box)).toMatchObject({ attempts: 6 });
  expect([box.exec.mock.calls.length, box.close.mock.calls.length]).toEqual([1, 1]);
});
