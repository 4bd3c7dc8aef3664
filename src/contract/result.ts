import { atLeast, type Severity } from "./severity.js";
import type { Input, LineRange, Unread } from "./slice.js";

/** What `--json` prints, and `result.json` holds. */
export interface RunResult<Result = TaskResult> {
  format: 1;
  run_id: string;
  /** The id that the caller gave for its own run. */
  parent_run_id: string | null;
  job: string;
  status: "complete" | "incomplete" | "interrupted";
  /** A finding of this severity or a worse one fails the run. */
  fail_on: Severity | null;
  slices: SliceSummary[];
  /** One for each worker on each slice. */
  results: Result[];
  summary: string;
  /** Worst first, with duplicates merged. */
  findings: Finding[];
  disagreements: Disagreement[];
  inputs: Input[];
  unread: Unread[];
  notes: string[];
  warnings: string[];
  usage: { calls: number; prompt_tokens: number; output_tokens: number; ms: number };
  /** The hash of the trace's last line, which vouches for all of the run's record. */
  digest: string;
}

/** `file` and the lines are those of the slice's first window. */
export interface SliceSummary extends Span {
  slice_id: string;
  /** Every window, for a slice that has several. */
  windows?: Span[];
  /** Why the slicer chose it, for people to read. The names and values may change with the slicer's rules. */
  facts?: Record<string, string | number | boolean>;
  time?: string;
}

export interface Span extends LineRange {
  file: string;
}

export type TaskResult<Output = unknown, Worker extends string = string> = TaskRecord<Worker> &
  ({ accepted: true; reason: null; result: Output } | { accepted: false; reason: string; result: null });

export interface TaskRecord<Worker extends string = string> {
  slice_id: string;
  worker: Worker;
  task_id: string;
  /** The task that caused this one, or null for one that the lead planned. */
  parent_id: string | null;
  /** The part of the slice that this is for, if the slice was too long for the model and was split. */
  part?: Span[];
  attempts: Attempt[];
  /** Delegated workers, reviewers, checks and recovery workers. */
  children: TaskResult[];
  /** The lines that an accepted result cites, as the host's copy has them. */
  citations: Citation[];
  /** The result came from the cache, and was validated again. `attempts` holds the attempt that first gave it. */
  cached?: true;
  second_opinion?: SecondOpinion;
  /** The last answer, which was not accepted. Kept for `on_failure: partial`. */
  partial?: unknown;
  /** Recovery has nothing left to try. */
  needs_person?: true;
}

/** The model that agreed, and in which round. */
export interface SecondOpinion {
  model: string;
  rounds: number;
}

export interface Attempt {
  attempt_id: string;
  /** Null for a command. */
  model: string | null;
  /** `rejected`: the answer was bad. `failed`: there was no answer. */
  outcome: "accepted" | "rejected" | "failed";
  /** The check that rejected the answer, or a `Failure`. Both lists may grow. */
  cause: string | null;
  reason: string | null;
  tokens: number;
  ms: number;
  receipt: Receipt;
}

export interface Receipt {
  window_sha256: string;
  image: string;
  model_digest: string | null;
  /** What the engine says that it applied, and what the container looked like from inside. Null if none started. */
  sandbox: { applied: Record<string, unknown>; inside: Record<string, unknown> } | null;
}

/** Why an attempt gave no answer. */
export type Failure =
  | "timeout"
  | "straggler"
  | "out-of-memory"
  | "budget-spent"
  | "crash"
  | "output-flood"
  | "protocol"
  | "mount-mismatch"
  | "command-failed"
  | "gave-up"
  | "model-unreachable"
  | "model-error"
  | "prompt-too-long"
  | "endpoint-lost"
  | "start-failed"
  | "quota-full"
  | "unschedulable"
  | "throttled"
  | "window-too-large"
  | "evicted"
  | "connection-lost"
  | "cancelled";

export interface Citation {
  file: string;
  line: number;
  text: string;
}

export interface Finding {
  /** Made from the rule, the file and the cited line's text, so it stays the same when the line moves. */
  fingerprint: string;
  rule: string;
  severity: Severity;
  finding: string;
  citations: Citation[];
  /** Null for a finding that the host made with no model. */
  slice_id: string | null;
  workers: string[];
  time?: string;
  /** Other slices that share a request or trace id with this one. */
  related?: string[];
  cached?: true;
  second_opinion?: SecondOpinion;
  /** The operator has accepted it, so it does not fail the run. */
  suppressed?: true;
}

export interface Disagreement {
  slice_id: string;
  /** Who said what. The scanner counts as one of the parties. */
  positions: { by: string; severity: Severity | null; says: string }[];
}

/** 1 for a finding at or above `fail_on`, else 3 for a run that is not complete, else 0. */
export function exitCodeOf({
  findings,
  fail_on,
  status,
}: Pick<RunResult, "findings" | "fail_on" | "status">): 0 | 1 | 3 {
  if (fail_on && findings.some(({ severity, suppressed }) => !suppressed && atLeast(severity, fail_on))) return 1;
  return status === "complete" ? 0 : 3;
}

/** A task and all that is below it, parents first. */
export function flatten(tasks: readonly TaskResult[]): TaskResult[] {
  return tasks.flatMap((task) => [task, ...flatten(task.children)]);
}
