import type { Contract } from "../contract/contract.js";
import type { Severity } from "../contract/severity.js";
import type { Slice, Slicer } from "../contract/slice.js";
import type { Output } from "../validator/output.js";

/** A job, ready to run. `jobs/` makes one from a definition. */
export interface Job {
  name: string;
  slicer: Slicer;
  /** Each comes after those that it waits for. */
  workers: Worker[];
  /** Whether the lead's model orders the slices. */
  plan: boolean;
  /** What the summary is about. Without it, no model is asked for one. */
  summary: string | undefined;
  budget: { tokens?: number; seconds?: number };
  recovery: { retries: number; diagnose: boolean };
  straggler_seconds: number | undefined;
  fail_on: Severity | undefined;
  /** What the run's record keeps, for the job to be made again. */
  stored: { definition: unknown; directory: string; has_code: boolean };
}

export interface Worker {
  contract: Contract;
  output: Output | undefined;
  /** The user's own checks, which run after the validator's. */
  checks: UserCheck[];
  /** A result with this severity or a worse one gets a second opinion. */
  review?: Severity | "all";
  after: string[];
  matches(slice: Slice): boolean;
  /** Whether the accepted results of the workers that it comes after call for it. */
  follows(earlier: Record<string, unknown>): boolean;
  /** Whether `context` may draw on an input that is not in the worker's slice. */
  inScope(file: string): boolean;
}

/** A function gives the reason to reject a result. A command gets the result on stdin, and rejects it by failing. */
export type UserCheck = { command: string[] } | ((result: unknown) => string | undefined | Promise<string | undefined>);

/** A model on a small machine can take many minutes, and a dead server is found out by other means. */
export function defaultSeconds({ command }: Pick<Contract, "command">): number {
  return command ? 120 : 1800;
}

/** A worker that the lead makes for its own ends, such as a reviewer. It has no more rights than `parent`. */
export function helperOf(parent: Worker, contract: Partial<Contract>, output: Output | undefined): Worker {
  const { image, sealed, budget, scope, delegation } = parent.contract;
  // A command's time says nothing of what a model needs, nor the other way round.
  const seconds = !contract.command === !parent.contract.command ? budget.seconds : defaultSeconds(contract);
  return {
    contract: {
      worker: parent.contract.worker,
      model: parent.contract.model,
      tools: [],
      criteria: [],
      on_failure: "retry",
      output: output?.schema,
      image,
      sealed,
      budget: { ...budget, seconds },
      scope,
      delegation,
      ...contract,
    },
    output,
    checks: [],
    after: [],
    matches: () => true,
    follows: () => true,
    inScope: parent.inScope,
  };
}
