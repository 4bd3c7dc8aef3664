// The checks that need only hashes: the chain, the files, and the result that seals them.
import { isDeepStrictEqual } from "node:util";
import type { RunResult } from "../../contract/result.js";
import { endedTasks, resultsIn } from "../list.js";
import { isLocked } from "../lock.js";
import { entriesIn, has, hashStored, RESULT_FILE, readResult, readTrace } from "../read.js";
import { eventsOf, parseTrace, TRACE_FILE, type Trace } from "../trace.js";
import type { Audit } from "./audit.js";

export function checkTrace(audit: Audit, pinned: string | undefined): Trace {
  const trace = audit.read(readTrace) ?? parseTrace("");
  const reasons = [
    ...trace.breaks,
    trace.torn && trace.events.at(-1)?.type === "run-ended" && "has part of a line after the run's end",
    pinned && pinned !== trace.digest && whyNot(pinned, trace),
  ];
  for (const reason of reasons) if (reason) audit.altered.push({ file: TRACE_FILE, reason });
  audit.checked.trace_lines = trace.events.length;
  return trace;
}

function whyNot(pinned: string, { events, digest }: Trace): string {
  const line = events.findIndex(({ prev }) => prev === pinned);
  return line > 0
    ? `has the digest that you gave at line ${line}, and goes on after it, as that of a resumed run does`
    : `has the digest ${digest}, not the one that you gave`;
}

export function checkFiles(audit: Audit, trace: Trace): void {
  const hashes = new Map<string, string>();
  for (const event of trace.events) {
    // A resumed run writes a new note for a task that it tries again.
    if (event.type === "task-started") hashes.delete(`workers/${event.task_id}/note.md`);
    if ("files" in event) for (const [name, hash] of Object.entries(event.files)) hashes.set(name, hash);
  }
  for (const [name, hash] of hashes) {
    const found = audit.read((directory) => hashStored(directory, name));
    if (found && found !== hash) audit.flag(name, "was changed");
  }
  audit.checked.files = hashes.size;

  const finished = new Set(eventsOf(trace, "attempt-ended").map(({ attempt }) => `workers/${attempt.attempt_id}`));
  for (const { name } of audit.read(entriesIn) ?? []) {
    const isInFinished = finished.has(name.split("/", 3).join("/"));
    if (isInFinished && !hashes.has(name)) audit.flag(name, "was added: the trace does not know it");
  }
}

/** Gives the result, if the run has a sound one. */
export function checkResult(audit: Audit, trace: Trace): RunResult | undefined {
  const result = audit.read((directory) => readResult(directory, trace));
  if (trace.events.at(-1)?.type === "run-ended" && !has(audit.directory, RESULT_FILE) && !isLocked(audit.directory))
    audit.flag(RESULT_FILE, "is missing: it was removed, or the run was stopped as it wrote it");
  if (!result || !audit.isSound(TRACE_FILE)) return result;

  const ended = endedTasks(trace);
  const listed = new Set(result.results.map(({ task_id }) => task_id));
  const stray = result.results.find((task) => !isDeepStrictEqual(task, ended.get(task.task_id)));
  if (stray) audit.flag(RESULT_FILE, `does not give ${stray.task_id} as the trace does`);
  const dropped = resultsIn(trace).find(({ task_id, accepted }) => accepted && !listed.has(task_id));
  if (dropped && result.status === "complete") audit.flag(RESULT_FILE, `lacks ${dropped.task_id}, which the trace has`);
  return result;
}
