import type { RunEvent } from "../contract/events.js";
import type { RunResult } from "../contract/result.js";
import { isLocked } from "./lock.js";
import { readResult, readTrace, unlessDamaged } from "./read.js";
import { eventsOf } from "./trace.js";

/** The result of a run that has nothing left to do, with its first and last events for whoever follows it. */
export function completed(directory: string): { result: RunResult; events: RunEvent[] } | undefined {
  const trace = readTrace(directory);
  if (trace.breaks.length > 0 || trace.torn || isLocked(directory)) return undefined;
  const result = unlessDamaged(() => readResult(directory, trace));
  const [[first], last] = [eventsOf(trace, "run-started"), trace.events.at(-1)];
  if (result?.status !== "complete" || !first || !last) return undefined;
  return { result, events: [{ ...first, directory, resumed: true }, last] };
}
