import { type Contract, runsForeignCode } from "../contract/contract.js";
import type { TaskResult } from "../contract/result.js";
import type { Input, Slice } from "../contract/slice.js";
import type { Tree } from "../contract/tree.js";
import type { Settings } from "../options/settings.js";
import type { Caller } from "../workspace/scope.js";
import type { RunContext } from "./context.js";
import type { Worker } from "./job.js";
import type { Permits } from "./scheduling/permits.js";
import type { Pool } from "./scheduling/pool.js";
import type { TokenBudget } from "./scheduling/token-budget.js";

/** One worker on one slice. */
export interface Task<Kind extends Contract = Contract> {
  id: string;
  parentId: string | null;
  sliceId: string;
  slice: Slice;
  /** `slice` is a piece of the slice with that id. */
  isPart?: boolean;
  /** Stands in for the slice's own tree, as a patched one does for a check. */
  tree?: Tree;
  worker: Worker<Kind>;
  /** What its model calls are for, in the trace. */
  role: "worker" | "reviewer" | "recovery";
  model: string;
  /** The model that it may be escalated to. */
  strongest: string;
  /** Data beside the window: earlier stages' results, or the result to review. */
  input?: unknown;
  /** What was wrong with the last answer. */
  feedback?: string;
  tokens: TokenBudget;
  signal: AbortSignal;
  /** Resolves when another worker on this slice has finished, with the seconds that this one then has left. */
  hurry?: Promise<number>;
}

export function isOfKind<Kind extends Contract["kind"]>(
  task: Task,
  kind: Kind,
): task is Task<Extract<Contract, { kind: Kind }>> {
  return task.worker.contract.kind === kind;
}

/** A check or another child has streams of its own. */
export function usesCallersStreams({ stdin, stdout, stderr }: Caller, { parentId }: Pick<Task, "parentId">): boolean {
  return parentId === null && Boolean(stdin ?? stdout ?? stderr);
}

/** The allowed hosts are for the programs of the job's own workers, and not for a check or another child. */
export function hostsFor(
  { hosts }: Pick<Settings, "hosts">,
  task: Pick<Task, "parentId" | "worker">,
): Settings["hosts"] {
  return task.parentId === null && runsForeignCode(task.worker.contract) ? hosts : [];
}

/** Runs a task below `parent`, named after its worker. It is never escalated past its parent's model, unless `changes` says so. */
export type RunChild = (parent: Task, changes: Pick<Task, "worker"> & Partial<Task>) => Promise<TaskResult>;

/** What the tasks of one run share, once its backend is open. */
export interface Runner {
  context: RunContext;
  inputs: readonly Input[];
  pool: Pool;
  permits: Permits;
  /** Starts loading a model that a task is about to need. */
  warm(model: string): void;
  runChild: RunChild;
}
