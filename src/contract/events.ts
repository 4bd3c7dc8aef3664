import type { Usage } from "./frames.js";
import type { Attempt, RunResult, TaskResult } from "./result.js";

/** The hashes of the files that a step wrote, by their paths in the run's directory. */
type Written = { files: Record<string, string> };

/**
 * Each step of a run. The terminal, the trace and the library all read this one stream. An event is what the host
 * saw for itself, unless its `source` is "worker": then it is only what the worker says.
 */
export type RunEvent =
  | ({
      type: "run-started";
      run_id: string;
      job: string;
      directory: string;
      resumed: boolean;
      slices: number;
      tasks: number;
    } & Written)
  | { type: "progress"; message: string }
  | { type: "warning"; message: string }
  | { type: "planned"; order: string[]; by: "lead" | "scanner" }
  | { type: "task-started"; task_id: string; parent_id: string | null; slice_id: string; worker: string }
  | { type: "attempt-started"; task_id: string; attempt_id: string; model: string | null; container: string }
  | ({
      type: "model-call";
      source: "host" | "worker";
      role: string;
      model: string;
      endpoint: string;
      attempt_id: string | null;
    } & Usage)
  | { type: "tool-used"; source: "worker"; attempt_id: string; tool: string; detail: string }
  | { type: "granted"; attempt_id: string; tool: "context" | "delegate"; detail: string }
  /** A worker asked for, or spent, more than its contract allows. */
  | { type: "violation"; attempt_id: string; detail: string }
  | ({ type: "attempt-ended"; task_id: string; attempt: Attempt } & Written)
  | { type: "recovery"; task_id: string; diagnosis: Diagnosis; action: string }
  | ({ type: "task-ended"; task: TaskResult } & Written)
  | { type: "run-ended"; status: RunResult["status"]; result_sha256: string };

export const DIAGNOSES = ["transient", "structural", "missing-information", "beyond-scope"] as const;

export type Diagnosis = (typeof DIAGNOSES)[number];

export type Emit = (event: RunEvent) => void;
