import { join } from "node:path";
import { PortholeError, systemCode } from "../contract/errors.js";
import type { RunResult, TaskResult } from "../contract/result.js";
import { isLocked } from "./lock.js";
import { readManifest, readResult, readTrace } from "./read.js";
import { runIds } from "./store.js";
import { eventsOf, type Trace } from "./trace.js";

/** `unfinished`: it was killed, or could not go on. */
export type RunState = RunResult["status"] | "running" | "unfinished" | "damaged";

/** What is not known of a run is null. */
export interface ListedRun {
  run_id: string;
  directory: string;
  job: string | null;
  started: string | null;
  state: RunState;
  tasks: number | null;
  accepted: number | null;
  findings: number | null;
}

/** Newest first. It checks each trace and result, and leaves the other files to `verify`. */
export function listRuns(runsDir: string): ListedRun[] {
  return runIds(runsDir)
    .map((id) => describe(id, join(runsDir, id)))
    .reverse();
}

function describe(run_id: string, directory: string): ListedRun {
  const unknown = { job: null, started: null, tasks: null, accepted: null, findings: null };
  const run: ListedRun = { run_id, directory, state: "damaged", ...unknown };
  try {
    if (isLocked(directory)) run.state = "running";
    const { started, job } = readManifest(directory);
    Object.assign(run, { started, job: typeof job.definition.name === "string" ? job.definition.name : "job" });
    const trace = readTrace(directory);
    const result = readResult(directory, trace);
    const tasks = result?.results ?? resultsIn(trace);
    return {
      ...run,
      state: trace.breaks.length > 0 ? "damaged" : stateOf(directory, result),
      tasks: Math.max(tasks.length, eventsOf(trace, "run-started")[0]?.tasks ?? 0),
      accepted: tasks.filter(({ accepted }) => accepted).length,
      findings: result?.findings.length ?? null,
    };
  } catch (error) {
    if (error instanceof PortholeError || systemCode(error)) return run;
    throw error;
  }
}

export function stateOf(directory: string, result: RunResult | undefined): RunState {
  return result?.status ?? (isLocked(directory) ? "running" : "unfinished");
}

/** How each task last ended, by its id. */
export function endedTasks(trace: Trace): Map<string, TaskResult> {
  return new Map(eventsOf(trace, "task-ended").map(({ task }) => [task.task_id, task]));
}

/** What `results` would hold so far. A task that was tried again in halves gives way to them. */
export function resultsIn(trace: Trace): TaskResult[] {
  const ended = endedTasks(trace);
  return [...ended.values()]
    .filter(({ parent_id, task_id }) => parent_id === null && !ended.has(`${task_id}.a`) && !ended.has(`${task_id}.b`))
    .sort((a, b) => a.task_id.localeCompare(b.task_id, "en", { numeric: true }));
}
