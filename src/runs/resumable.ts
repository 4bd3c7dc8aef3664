import { statSync } from "node:fs";
import { basename } from "node:path";
import { PortholeError } from "../contract/errors.js";
import type { RunEvent } from "../contract/events.js";
import type { RunResult } from "../contract/result.js";
import { isLocked } from "./lock.js";
import { readResult, readTrace, unlessDamaged } from "./read.js";
import { eventsOf } from "./trace.js";

/**
 * A run names a job, files to read and servers to ask, and a stranger's checkout can hold what looks like the latest
 * one. Git cannot make a folder private, as porthole does.
 */
export function refuseStranger(directory: string): void {
  const { mode, uid } = statSync(directory);
  if (!process.getuid || (uid === process.getuid() && (mode & 0o077) === 0)) return;
  throw new PortholeError(
    "usage",
    `The latest run, ${directory}, is not private to you, so it may be someone else's.`,
    `If you trust it as you would a job file, name it: porthole runs resume ${basename(directory)}`,
  );
}

/** The result of a run that has nothing left to do, with its first and last events for whoever follows it. */
export function completed(directory: string): { result: RunResult; events: RunEvent[] } | undefined {
  const trace = readTrace(directory);
  if (trace.breaks.length > 0 || trace.torn || isLocked(directory)) return undefined;
  const result = unlessDamaged(() => readResult(directory, trace));
  const [[first], last] = [eventsOf(trace, "run-started"), trace.events.at(-1)];
  if (result?.status !== "complete" || !first || !last) return undefined;
  return { result, events: [{ ...first, directory, resumed: true }, last] };
}
