import { expect, test } from "vitest";
import { verdictOf } from "../../src/cli/isolation.js";
import type { IsolationReport } from "../../src/isolation/index.js";

const refusal = { message: "No CPU quota.", remedy: "Accept it." };

test.for([
  [["held", "held"], null, "2 of 2 promises held on Podman."],
  [["held", "held"], refusal, "Isolation is incomplete on Podman, for the reason above."],
  [["held", "failed"], refusal, "1 of 2 promises held on Podman, and commands are refused."],
] as const)("the last line for %j and the refusal %j", ([statuses, refusal, expected]) => {
  const probes = statuses.map((status) => ({ status }));
  expect(verdictOf({ sandbox: "Podman", probes, refusal } as IsolationReport)).toBe(expected);
});
