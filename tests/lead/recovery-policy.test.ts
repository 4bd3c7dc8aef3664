import { expect, test } from "vitest";
import type { Contract } from "../../src/contract/contract.js";
import { type Allowance, RecoveryPolicy, type Rule, ruleFor } from "../../src/lead/recovery-policy.js";

function steps(allowed: Partial<Allowance>, ...rules: Rule[]) {
  const policy = new RecoveryPolicy({ retries: 0, escalations: 0, ...allowed });
  return rules.map((rule) => policy.next(rule)).map((step) => ("wait_ms" in step ? step.wait_ms : step.action));
}

const times = (count: number, rule: Rule): Rule[] => Array(count).fill(rule);

test("a passing fault is retried with longer and longer waits, as often as the job allows", () => {
  expect(steps({ retries: 3 }, ...times(4, "transient"))).toEqual([250, 500, 1000, "give-up"]);
});

test("what the machinery lost costs none of the job's retries, and has its own end", () => {
  expect(steps({ retries: 1 }, "mishap", "moved", "transient", "transient")).toEqual([500, 0, 250, "give-up"]);
  expect(steps({}, ...times(7, "mishap"))).toEqual([500, 1000, 2000, 4000, 8000, 10_000, "give-up"]);
});

test("a window is widened once, and then the model is made stronger", () => {
  const rules = times(3, "missing-information");
  expect(steps({ escalations: 1, mayWiden: true }, ...rules)).toEqual(["widen", "escalate", "give-up"]);
  expect(steps({ escalations: 1 }, ...rules)).toEqual(["escalate", "give-up", "give-up"]);
});

test("an unclear failure is diagnosed once if the job asks for that, and is otherwise escalated", () => {
  const allowed = { escalations: 1, mayDiagnose: true };
  expect(steps(allowed, "unclear", "structural", "unclear")).toEqual(["diagnose", "escalate", "give-up"]);
  expect(steps({ escalations: 1 }, "unclear")).toEqual(["escalate"]);
});

test("what is not the policy's to mend ends without needing a person", () => {
  expect(steps({ retries: 9, escalations: 9 }, "final", "beyond-scope")).toEqual(["end", "give-up"]);
});

test.for<[string, string[], "failed" | "rejected", string, Rule]>([
  ["model", [], "failed", "timeout", "transient"],
  ["command", [], "failed", "timeout", "beyond-scope"],
  ["command", [], "failed", "evicted", "mishap"],
  ["command", [], "rejected", "schema", "beyond-scope"],
  ["model", [], "rejected", "citation", "structural"],
  ["model", ["context"], "rejected", "citation", "missing-information"],
  ["model", [], "failed", "check-broken", "beyond-scope"],
])("a %s with the tools %j that was %s for %s is %s", ([kind, tools, outcome, cause, rule]) => {
  expect(ruleFor({ kind, tools } as Contract, { outcome, cause })).toBe(rule);
});
