// A run's result: what `--json` prints, and `result.json` holds.

import * as z from "zod";
import { fixReport } from "./fix.js";
import { attemptId, id } from "./ids.js";
import { atLeast, SEVERITIES } from "./severity.js";
import { citation, input, lineRange, slice, unread } from "./slice.js";
import { tally } from "./tally.js";
import { change } from "./tree.js";
import { watched, witness } from "./watch.js";

const text = z.string();
const count = z.number();
const severity = z.enum(SEVERITIES);
const mark = z.literal(true).optional();
const details = z.record(text, z.unknown());

const span = lineRange.extend({ file: text });
export type Span = z.infer<typeof span>;

/** `file` and the lines are those of the slice's first window. A slice that is only a tree has its name, and no lines. */
const sliceSummary = span.extend({
  slice_id: id,
  /** Every window, for a slice that has several. */
  windows: z.array(span).optional(),
  /** Why the slicer chose it, for people to read. The names and values may change with the slicer's rules. */
  facts: slice.shape.facts,
  reserve: slice.shape.reserve,
  time: text.optional(),
});
export type SliceSummary = z.infer<typeof sliceSummary>;

const receipt = z.object({
  /** The hash of what the worker was given: its windows, or its tree's manifest. */
  window_sha256: text,
  image: text,
  model_digest: text.nullable(),
  /** What the engine says that it applied, and what the container looked like from inside. Null if none started. */
  sandbox: z.object({ applied: details, inside: details }).nullable(),
});
export type Receipt = z.infer<typeof receipt>;

export const attempt = z.object({
  attempt_id: attemptId,
  /** Null for a command. */
  model: text.nullable(),
  /** `rejected`: the answer was bad. `failed`: there was no answer, or it could not be judged. */
  outcome: z.enum(["accepted", "rejected", "failed"]),
  /** The check that rejected the answer, or a `Failure`. Both lists may grow. */
  cause: text.nullable(),
  reason: text.nullable(),
  tokens: count,
  ms: count,
  receipt,
});
export type Attempt = z.infer<typeof attempt>;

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
  | "prepare-failed"
  | "check-broken"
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

export interface Fault {
  failure: Failure;
  reason: string;
}

export const connection = z.object({ host: text, port: count, allowed: z.boolean() });

/** What an attempt did beside giving an answer. A task has those of its last attempt. */
export const effects = z.object({
  command: z
    .object({
      /** As a shell gives it. 124 is a timeout, 137 lack of memory, and null any other end before the command's own. */
      exit_code: count.nullable(),
      /** Both are redacted. A long one loses its middle, and says so there. */
      stdout: text,
      stderr: text,
    })
    .optional(),
  /** The tests that a command's output reports, if it was to be read for that and a known runner printed it. */
  tally: tally.optional(),
  /** What was added, changed or deleted in a workspace. */
  changes: z.array(change).optional(),
  /** Changes that were not let out, such as a link that leads outside. */
  refused: z.array(z.object({ path: text, reason: text })).optional(),
  /** A model's changes, as a patch that `git apply` takes. */
  patch: text.optional(),
  /** Each destination that the proxy was asked for. The trace has every try. */
  connections: z.array(connection).optional(),
  /** What a watched command did. Its findings are those of all the task's attempts. */
  watch: watched.optional(),
});
export type Effects = z.infer<typeof effects>;

/** The model that agreed, and in which round. */
const secondOpinion = z.object({ model: text, rounds: count });

export const taskPlace = z.object({
  slice_id: id,
  worker: id,
  task_id: id,
  /** The task that caused this one, or null for one that the lead planned. */
  parent_id: id.nullable(),
});

const taskRecord = taskPlace.extend({
  ...effects.shape,
  /** The part of the slice that this is for, if the slice was too long for the model and was split. */
  part: z.array(span).optional(),
  attempts: z.array(attempt),
  /** The lines that an accepted result cites, as the host's copy has them. */
  citations: z.array(citation),
  /** The result came from the cache, and was validated again. `attempts` holds the attempt that first gave it. */
  cached: mark,
  second_opinion: secondOpinion.optional(),
  /** The last answer, which was not accepted. Kept for `on_failure: partial`. */
  partial: z.unknown().optional(),
  /** Recovery has nothing left to try. */
  needs_person: mark,
});

interface TaskRecord<Worker extends string> extends z.infer<typeof taskRecord> {
  worker: Worker;
  /** Delegated workers, reviewers, checks and recovery workers. */
  children: TaskResult[];
}

export type TaskResult<Output = unknown, Worker extends string = string> = TaskRecord<Worker> &
  ({ accepted: true; reason: null; result: Output } | { accepted: false; reason: string; result: null });

/** A schema cannot infer a type that has parameters and holds itself. */
export const taskResult = taskRecord.extend({
  accepted: z.boolean(),
  reason: text.nullable(),
  children: z.array(z.lazy((): z.ZodType => taskResult)),
}) as z.ZodType as z.ZodType<TaskResult>;

const finding = z.object({
  /** Made from the rule, the file and the cited line's text, so it stays the same when the line moves. */
  fingerprint: text,
  rule: text,
  severity,
  finding: text,
  citations: z.array(citation),
  /** Null for a finding that the host made with no model. */
  slice_id: id.nullable(),
  workers: z.array(text),
  time: text.optional(),
  /** Other slices that share a request or trace id with this one. */
  related: z.array(text).optional(),
  cached: mark,
  second_opinion: secondOpinion.optional(),
  /** For an act of a watched command: who saw it, the command line responsible, and the script behind that. */
  seen_by: witness.optional(),
  process: text.optional(),
  script: text.optional(),
  /** The operator has accepted it, so it does not fail the run. */
  suppressed: mark,
  /** Its worker gives only hints, so it does not fail the run. */
  hint: mark,
  /** The address of a page on its rule. */
  help: text.optional(),
});
export type Finding = z.infer<typeof finding>;

const disagreement = z.object({
  slice_id: id,
  /** Who said what. The scanner counts as one of the parties. */
  positions: z.array(z.object({ by: text, severity: severity.nullable(), says: text })),
});
export type Disagreement = z.infer<typeof disagreement>;

/** The line that a run over logs ends up giving as the cause. */
const cause = citation.extend({
  /** `host`: it is `likely_cause`. `model`: a worker's finding took its place, on grounds that the host checked. */
  chosen_by: z.enum(["host", "model"]),
  /** The line and its neighbours, as the input has them. */
  context: z.array(citation.omit({ file: true })),
  time: text.optional(),
  /** The fingerprint of the finding that is about it. */
  explained_by: text.optional(),
});
export type Cause = z.infer<typeof cause>;

export const runResult = z.object({
  format: z.literal(1),
  run_id: id,
  /** The id that the caller gave for its own run. */
  parent_run_id: text.nullable(),
  job: text,
  status: z.enum(["complete", "incomplete", "interrupted"]),
  /** A finding of this severity or a worse one fails the run. */
  fail_on: severity.nullable(),
  /** For logs: the line that the scan chose, with no model, or null if nothing is wrong. */
  likely_cause: citation.nullable().optional(),
  cause: cause.optional(),
  fix: fixReport.optional(),
  slices: z.array(sliceSummary),
  /** One for each worker on each slice. */
  results: z.array(taskResult),
  summary: text,
  /** Worst first, with duplicates merged. */
  findings: z.array(finding),
  disagreements: z.array(disagreement),
  inputs: z.array(input),
  unread: z.array(unread),
  notes: z.array(text),
  warnings: z.array(text),
  usage: z.object({ calls: count, prompt_tokens: count, output_tokens: count, ms: count }),
  /** The hash of the trace's last line, which vouches for all of the run's record. */
  digest: text,
});

export interface RunResult<Result = TaskResult> extends Omit<z.infer<typeof runResult>, "results"> {
  results: Result[];
}

export function fails({ severity, suppressed, hint }: Finding, failOn: RunResult["fail_on"]): boolean {
  return failOn !== null && !suppressed && !hint && atLeast(severity, failOn);
}

/** 1 for a finding at or above `fail_on`, else 3 for a run that is not complete, else 0. */
export function exitCodeOf({
  findings,
  fail_on,
  status,
}: Pick<RunResult, "findings" | "fail_on" | "status">): 0 | 1 | 3 {
  if (findings.some((finding) => fails(finding, fail_on))) return 1;
  return status === "complete" ? 0 : 3;
}

/** A task and all that is below it, parents first. */
export function flatten(tasks: readonly TaskResult[]): TaskResult[] {
  return tasks.flatMap((task) => [task, ...flatten(task.children)]);
}
