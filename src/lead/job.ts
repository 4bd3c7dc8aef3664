import type { LayeredImages } from "../backend/layers.js";
import {
  type CommandContract,
  type Contract,
  defaultSeconds,
  type ModelContract,
  WINDOW_LIMITS,
} from "../contract/contract.js";
import type { Finding, RunResult, TaskResult } from "../contract/result.js";
import type { Severity } from "../contract/severity.js";
import type { Slice, Slicer, Slicing } from "../contract/slice.js";
import type { Output } from "../validator/output.js";
import type { RunContext } from "./context.js";
import type { Interpreter } from "./interpreter.js";

/** A job, ready to run. `jobs/` makes one from a definition. */
export interface Job {
  name: string;
  slicer: Slicer;
  interpreter: Interpreter;
  /** Each comes after those that it waits for. */
  workers: Worker[];
  layeredImages?: LayeredImages;
  /** What the lead's model is told, to order the slices. Without it, the slicer's order stands. */
  plan: string | undefined;
  /** Has the lead's model sum the findings up. Without it, they are only counted. */
  summarise: ((context: RunContext, outcome: Outcome) => Promise<Summary>) | undefined;
  budget: { tokens?: number; seconds?: number };
  recovery: { retries: number; diagnose: boolean };
  straggler_seconds: number | undefined;
  fail_on: Severity | undefined;
  /** What the run's record keeps, for the job to be made again. */
  stored: { definition: unknown; directory: string; has_code: boolean };
}

/** What there is to sum up. */
export interface Outcome {
  slicing: Slicing;
  results: readonly TaskResult[];
  /** Those that are not suppressed. */
  findings: readonly Finding[];
  /** The summary that needs no model. */
  tally: string;
}

export type Summary = Pick<RunResult, "summary" | "cause">;

export interface Worker<Kind extends Contract = Contract> {
  contract: Kind;
  output: Output | undefined;
  /** The user's own checks, which run after the validator's. */
  checks: UserCheck[];
  /** A result with this severity or a worse one gets a second opinion. */
  review?: Severity | "all";
  /** Neither its findings nor its failures change the exit code. */
  hint?: boolean;
  after: string[];
  matches(slice: Slice): boolean;
  /** Whether the accepted results of the workers that it comes after call for it. */
  follows(earlier: Record<string, unknown>): boolean;
  /** Whether `context` may draw on an input that is not in the worker's slice. */
  inScope(file: string): boolean;
}

/** A function gives the reason to reject a result. A command gets the result on stdin, and rejects it by failing. */
export type UserCheck = { command: string[] } | ((result: unknown) => string | undefined | Promise<string | undefined>);

/** A model that the lead sets to work for its own ends, such as a reviewer. It has no more rights than `parent`. */
export function modelHelper(
  parent: Worker,
  terms: Pick<ModelContract, "worker" | "task" | "model"> & Partial<ModelContract>,
  output: Output,
): Worker {
  const { contract } = parent;
  const { image, sealed, workspace } = contract;
  const inherited = contract.kind === "model" ? contract : { scope: [], delegation: { depth: 0, children: 0 } };
  // A command's time says nothing of what a model needs, and a helper has windows where its parent has a workspace.
  const seconds = contract.kind === "model" ? contract.budget.seconds : defaultSeconds({ kind: "model" });
  const budget = { ...contract.budget, ...(workspace && WINDOW_LIMITS), seconds };
  const { scope, delegation } = inherited;
  const shared = { kind: "model" as const, tools: [], image, sealed, budget, scope, delegation };
  return helper(parent, { ...HELPER_TERMS, ...shared, output: output.schema, ...terms }, output);
}

/** A user's check, which runs where `parent` did. */
export function checkHelper(parent: Worker, command: string[]): Worker {
  const { kind, image, workspace, env, budget } = parent.contract;
  const seconds = kind === "command" ? budget.seconds : defaultSeconds({ kind: "command", workspace });
  const own: Pick<CommandContract, "kind" | "command" | "exit_codes"> = { kind: "command", command, exit_codes: [0] };
  const contract = { ...HELPER_TERMS, ...own, worker: "check", image, workspace, env, budget: { ...budget, seconds } };
  return helper(parent, contract, undefined);
}

const HELPER_TERMS: Pick<Contract, "criteria" | "on_failure"> = { criteria: [], on_failure: "retry" };

function helper({ inScope }: Worker, contract: Contract, output: Output | undefined): Worker {
  return { contract, output, checks: [], after: [], matches: () => true, follows: () => true, inScope };
}
