import type { TaskResult } from "../contract/result.js";
import type { Input, Slice } from "../contract/slice.js";
import type { Desk } from "./desk.js";
import type { Worker } from "./job.js";
import type { Ledger } from "./scheduling/ledger.js";
import type { Permits } from "./scheduling/permits.js";
import type { Pool } from "./scheduling/pool.js";

/** What all the tasks of one run share. */
export interface Run
  extends Pick<Desk, "job" | "settings" | "record" | "cache" | "ledger" | "signal" | "emit" | "warn" | "endpoints"> {
  inputs: readonly Input[];
  pool: Pool;
  permits: Permits;
  /** Starts loading a model that a task is about to need. */
  warm(model: string): void;
  /** Runs a task that another one caused. It is `runTask`, passed in because the two call each other. */
  delegate(task: Task): Promise<TaskResult>;
}

/** One worker on one slice. */
export interface Task {
  id: string;
  parentId: string | null;
  sliceId: string;
  slice: Slice;
  /** `slice` is a piece of the slice with that id. */
  isPart?: boolean;
  worker: Worker;
  /** What its model calls are for, in the trace. */
  role: "worker" | "reviewer" | "recovery";
  model: string;
  /** The model that it may be escalated to. */
  strongest: string;
  /** Data beside the window: earlier stages' results, or the result to review. */
  input?: unknown;
  /** What was wrong with the last answer. */
  feedback?: string;
  ledger: Ledger;
  signal: AbortSignal;
  /** Resolves when another worker on this slice has finished, with the seconds that this one then has left. */
  hurry?: Promise<number>;
}

/** A task below `parent`, named after its worker. It is never escalated past the model that it starts with, or its parent's. */
export function childOf(run: Run, parent: Task, changes: Pick<Task, "worker"> & Partial<Task>): Task {
  const { sliceId, slice, role, model, ledger, signal } = parent;
  const id = run.record.newTaskId(`${parent.id}.${changes.worker.contract.worker}`);
  return { id, parentId: parent.id, sliceId, slice, role, model, strongest: model, ledger, signal, ...changes };
}
