import * as z from "zod";
import { usage } from "./frames.js";
import { attemptId, id } from "./ids.js";
import { attempt, connection, runResult, taskPlace, taskResult } from "./result.js";

export const DIAGNOSES = ["transient", "structural", "missing-information", "beyond-scope"] as const;

export type Diagnosis = (typeof DIAGNOSES)[number];

const text = z.string();
const count = z.number();

/** The hashes of the files that a step wrote, by their paths in the run's directory. */
const files = z.record(text, text);

function event<Type extends string, Fields extends z.ZodRawShape>(type: Type, fields: Fields) {
  return z.object({ type: z.literal(type), ...fields });
}

/** The events that a run's trace keeps. */
export const tracedEvent = z.discriminatedUnion("type", [
  event("run-started", {
    run_id: id,
    job: text,
    directory: text,
    resumed: z.boolean(),
    slices: count,
    tasks: count,
    likely_cause: runResult.shape.likely_cause,
    files,
  }),
  event("warning", { message: text }),
  event("planned", { order: z.array(id), by: z.enum(["lead", "scanner"]) }),
  event("task-started", taskPlace.shape),
  event("attempt-started", { task_id: id, attempt_id: attemptId, model: text.nullable(), container: text }),
  /** `command` is a program and its arguments, or one shell script. It is redacted. */
  event("command-started", { attempt_id: attemptId, number: count, command: z.array(text), cwd: text.optional() }),
  /** A command that lacks this went down with its container. */
  event("command-ended", { attempt_id: attemptId, number: count, exit_code: count, ms: count }),
  event("model-call", {
    source: z.enum(["host", "worker"]),
    role: text,
    model: text,
    endpoint: text,
    attempt_id: attemptId.nullable(),
    ...usage.shape,
  }),
  event("tool-used", { source: z.literal("worker"), attempt_id: attemptId, tool: text, detail: text }),
  event("granted", { attempt_id: attemptId, tool: z.enum(["context", "delegate"]), detail: text }),
  /** A worker asked for, or spent, more than its contract allows. */
  event("violation", { attempt_id: attemptId, detail: text }),
  /** A try to reach a host through the proxy. One that was refused has a reason. */
  event("connection", { attempt_id: attemptId, ...connection.shape, reason: text.optional() }),
  event("attempt-ended", { task_id: id, attempt, files }),
  event("recovery", { task_id: id, diagnosis: z.enum(DIAGNOSES), action: text }),
  event("task-ended", { task: taskResult, files }),
  event("run-ended", { status: runResult.shape.status, result_sha256: text }),
]);

export type TracedEvent = z.infer<typeof tracedEvent>;

/**
 * Each step of a run. The terminal, the trace and the library all read this one stream. An event is what the host
 * saw for itself, unless its `source` is "worker": then it is only what the worker says.
 */
export type RunEvent =
  | TracedEvent
  | { type: "progress"; message: string }
  /** What a command prints, as it prints it: neither redacted nor safe for a terminal. */
  | { type: "output"; source: "worker"; attempt_id: string; stream: "stdout" | "stderr"; data: Buffer };

export type Emit = (event: RunEvent) => void;

export function isTraced(event: RunEvent): event is TracedEvent {
  return event.type !== "progress" && event.type !== "output";
}
