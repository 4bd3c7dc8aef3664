import { CERTAIN } from "../judge.js";
import type { Log } from "../scan.js";
import { templateOf } from "../template.js";
import type { Candidate } from "./candidates.js";
import type { Survey } from "./survey.js";

const CONSEQUENCE = 0.6;

/**
 * Marks down the candidates that only pass on another service's failure, so that the first failure ranks first: those whose
 * request had already failed in another log, and those that name another of the services.
 */
export function markConsequences(
  candidates: readonly Candidate[],
  surveys: ReadonlyMap<Log, Survey>,
  logs: readonly Log[],
): void {
  const firstFailures = new Map<string, { family: string; timeMs: number }>();
  for (const [{ family }, lines] of surveys) {
    for (const { trace, timeMs, weight } of lines.values()) {
      if (!trace || timeMs === undefined || weight < CERTAIN) continue;
      if (timeMs < (firstFailures.get(trace)?.timeMs ?? Infinity)) firstFailures.set(trace, { family, timeMs });
    }
  }
  const services = [...new Set(logs.map(serviceOf))].filter((service) => !GENERIC.test(service));
  for (const candidate of candidates) {
    const { trace = "", timeMs = 0 } = surveys.get(candidate.log)?.get(candidate.line) ?? {};
    const first = firstFailures.get(trace);
    const follows = first !== undefined && first.family !== candidate.log.family && first.timeMs < timeMs;
    const [own, words] = [serviceOf(candidate.log), ` ${candidate.problem.template} `];
    const blames = services.some((service) => !own.includes(service) && words.includes(` ${service} `));
    if (!follows && !blames) continue;
    candidate.score *= CONSEQUENCE;
    candidate.consequence = true;
  }
}

/** File names that are words of any error, and so name no service. */
const GENERIC = /^(?:|errors?|access|app|server|service|system|main|out|std(?:in|out|err)|log|build|test|debug)$/i;

function serviceOf({ family }: Log): string {
  return templateOf(family.replace(/^.*\//, "").replace(/\.\w+$/, ""));
}
