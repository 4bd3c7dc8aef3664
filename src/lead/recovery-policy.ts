// The one place that decides whether something is tried again, and how. It does nothing itself.
import { setTimeout as sleep } from "node:timers/promises";
import { type Contract, hasTool } from "../contract/contract.js";
import type { Diagnosis } from "../contract/events.js";
import type { Attempt, Failure } from "../contract/result.js";

const BACK_OFF_MS = 250;
const MAX_BACK_OFF_MS = 10_000;
/** Tries that the machinery lost, with no fault of the task's, are counted apart from the job's retries. */
const MAX_MISHAPS = 6;

/** `moved` is a mishap that needs no wait here: the next try goes to another server, or waits for this one. */
export type Rule = Diagnosis | "mishap" | "moved" | "unclear" | "final";

const RULES: Record<Failure, Rule> = {
  "endpoint-lost": "moved",
  "quota-full": "mishap",
  throttled: "mishap",
  evicted: "mishap",
  "connection-lost": "mishap",
  unschedulable: "transient",
  "start-failed": "transient",
  "mount-mismatch": "transient",
  "model-unreachable": "transient",
  "model-error": "transient",
  crash: "transient",
  timeout: "transient",
  "output-flood": "transient",
  protocol: "transient",
  "gave-up": "unclear",
  "budget-spent": "unclear",
  "out-of-memory": "beyond-scope",
  "command-failed": "beyond-scope",
  "prepare-failed": "beyond-scope",
  "check-broken": "beyond-scope",
  "window-too-large": "beyond-scope",
  // The stage splits the window, and runs each half as a task of its own.
  "prompt-too-long": "final",
  straggler: "final",
  cancelled: "final",
};

/** The same command on the same files does the same again. */
const REPEATABLE: ReadonlySet<string | null> = new Set<Failure>(["timeout", "output-flood"]);

export function ruleFor(contract: Contract, { outcome, cause }: Pick<Attempt, "outcome" | "cause">): Rule {
  if (contract.kind === "command" && (outcome === "rejected" || REPEATABLE.has(cause))) return "beyond-scope";
  if (outcome === "failed") return RULES[cause as Failure];
  // A worker that may ask for more lines, and cites one that it lacks, has shown what it needs.
  return cause === "citation" && hasTool(contract, "context") ? "missing-information" : "structural";
}

export type Step =
  | { action: "retry"; wait_ms: number }
  | { action: "widen" | "escalate" | "diagnose" }
  /** `end` is for what is not the policy's to mend. `give-up` needs a person. */
  | { action: "end" | "give-up" };

export interface Allowance {
  retries: number;
  escalations: number;
  mayWiden?: boolean;
  /** An unclear failure goes to a recovery worker, and not straight to a stronger model. */
  mayDiagnose?: boolean;
}

/** For one task. Every way on has a count that runs out. */
export class RecoveryPolicy {
  readonly #used = { mishaps: 0, retries: 0, escalations: 0, widenings: 0, diagnoses: 0 };

  constructor(private readonly allowed: Allowance) {}

  next(rule: Rule): Step {
    const { retries, escalations, mayWiden, mayDiagnose } = this.allowed;
    const used = this.#used;
    const retry = (units: number): Step => ({
      action: "retry",
      wait_ms: Math.min(units * BACK_OFF_MS, MAX_BACK_OFF_MS),
    });
    const escalate = (): Step => ({ action: used.escalations++ < escalations ? "escalate" : "give-up" });
    switch (rule) {
      case "final":
        return { action: "end" };
      case "mishap":
      case "moved":
        if (used.mishaps++ >= MAX_MISHAPS) return { action: "give-up" };
        return retry(rule === "moved" ? 0 : 2 ** used.mishaps);
      case "transient":
        return used.retries < retries ? retry(2 ** used.retries++) : { action: "give-up" };
      case "missing-information":
        return mayWiden && used.widenings++ === 0 ? { action: "widen" } : escalate();
      case "unclear":
        if (!mayDiagnose) return escalate();
        return { action: used.diagnoses++ === 0 ? "diagnose" : "give-up" };
      case "structural":
        return escalate();
      case "beyond-scope":
        return { action: "give-up" };
    }
  }
}

/** Ends early, and quietly, when the signal fires. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}
