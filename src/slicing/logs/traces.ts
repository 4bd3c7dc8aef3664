import { CERTAIN } from "./judge.js";
import type { Lead } from "./leads.js";
import type { Log } from "./scan.js";
import type { Survey } from "./survey.js";

const CONSEQUENCE = 0.6;

/** Marks down each lead whose request had already failed in another log, so that the first failure ranks first. */
export function followTraces(leads: readonly Lead[], surveys: ReadonlyMap<Log, Survey>): void {
  const firstFailures = new Map<string, { family: string; timeMs: number }>();
  for (const [{ family }, lines] of surveys) {
    for (const { trace, timeMs, weight } of lines.values()) {
      if (!trace || timeMs === undefined || weight < CERTAIN) continue;
      if (timeMs < (firstFailures.get(trace)?.timeMs ?? Infinity)) firstFailures.set(trace, { family, timeMs });
    }
  }
  for (const lead of leads) {
    const { trace = "", timeMs = 0 } = surveys.get(lead.log)?.get(lead.line) ?? {};
    const first = firstFailures.get(trace);
    if (!first || first.family === lead.log.family || first.timeMs >= timeMs) continue;
    lead.score *= CONSEQUENCE;
    lead.consequence = true;
  }
}
