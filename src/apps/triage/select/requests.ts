// A service can break without a word. Its requests then miss a step that healthy requests always take.

import { groupBy } from "../../../contract/groups.js";
import { likeness, templateOf } from "../parse/template.js";
import { CERTAIN } from "../score/judge.js";
import type { Log } from "../score/log.js";
import type { LogPlace } from "../score/problems.js";
import { type Survey, survey } from "./survey.js";

/** A step that requests no longer reach. */
export interface MissedStep {
  /** In the log of the service at fault, near the first request that missed it. */
  place: LogPlace;
  /** The step in the baseline. */
  usual: LogPlace;
  missed: number;
  /** How many requests came as far as the step before. */
  expected: number;
}

/** One line of a request. */
interface Step extends LogPlace {
  service: string;
  /** The same for the same step of every request. */
  kind: string;
  template: string;
  timeMs: number;
  failed: boolean;
}

/** The lines that are read of each side, so that time and memory do not grow with the logs. */
const SAMPLE_LINES = 30_000;
/** An id with more lines than this is of a session or a process. */
const MAX_REQUEST_LINES = 1000;
const MIN_HEALTHY = 5;
const MIN_MISSED = 3;
const MIN_MISSED_SHARE = 0.2;
const ALWAYS = 0.95;
const ALIKE = 0.8;
/** The odds below which the baseline's lack of such requests is not put down to chance. */
const CHANCE = 0.05;
/** The clocks of services differ a little, so a step may come this many lines late. */
const SLACK_LINES = 5;

/** Compares the requests of two sets of logs, which request or trace ids tie together. Worst first. */
export async function missedSteps(healthy: Log[], current: Log[], signal?: AbortSignal): Promise<MissedStep[]> {
  const before = requestsIn(await sampleOf(healthy, signal));
  const rules = rulesOf(before.filter(succeeded));
  if (rules.size === 0) return [];
  const known = new Set(before.flat().map(({ kind }) => kind));
  const requests = requestsIn(await sampleOf(current, signal));
  const counts = new Map<Rule, { expected: number; misses: Step[] }>();
  for (const request of requests.filter(succeeded)) {
    for (const [index, step] of request.entries()) {
      const rule = rules.get(step.kind);
      if (!rule) continue;
      const count = counts.get(rule) ?? { expected: 0, misses: [] };
      counts.set(rule, count);
      count.expected++;
      if (isNear(request, index, rule.next.kind)) continue;
      const instead = request.slice(index + 1, index + 3);
      // A line that the baseline lacks is another branch of the code, and a like one is the step with other data in it.
      if (instead.every((other) => known.has(other.kind) && !isAlike(other, rule.next))) count.misses.push(step);
      // What the request misses after that follows from this.
      break;
    }
  }
  const steps = requests.flat();
  return [...counts]
    .flatMap(([{ next, returns, seen }, { expected, misses }]): MissedStep[] => {
      const [first] = misses;
      const share = misses.length / expected;
      if (!first || misses.length < MIN_MISSED || share < MIN_MISSED_SHARE || (1 - share) ** seen > CHANCE) return [];
      const { log, line } = returns || next.service === first.service ? first : (nearest(steps, next, first) ?? first);
      return [{ place: { log, line }, usual: { log: next.log, line: next.line }, missed: misses.length, expected }];
    })
    .sort((a, b) => b.missed ** 2 / b.expected - a.missed ** 2 / a.expected);
}

/** The same share of the end of each log, which is about the same time in all of them. */
async function sampleOf(logs: Log[], signal?: AbortSignal): Promise<Map<Log, Survey>> {
  const share = Math.min(1, SAMPLE_LINES / logs.reduce((sum, log) => sum + log.lines, 0));
  const sample = new Map<Log, Survey>();
  for (const log of logs.filter(({ lines }) => lines > 0)) {
    const range = { start_line: Math.floor(log.lines * (1 - share)) + 1, end_line: log.lines };
    sample.set(log, await survey(log, [range], signal));
  }
  return sample;
}

/** The requests that started after the last of the samples did, each in the order of time. */
function requestsIn(sample: ReadonlyMap<Log, Survey>): Step[][] {
  const requests = new Map<string, Step[]>();
  let fromMs = -Infinity;
  for (const [log, lines] of sample) {
    if (!lines.has(1)) fromMs = Math.max(fromMs, [...lines.values()].find((line) => line.timeMs)?.timeMs ?? fromMs);
    for (const [line, { trace, timeMs, template, weight, source = "" }] of lines) {
      if (!trace || timeMs === undefined) continue;
      const request = requests.get(trace) ?? [];
      requests.set(trace, request);
      const service = `${log.family}\n${templateOf(source)}`;
      const kind = `${service}\n${template}`;
      // Two lines in a row can differ in their numbers alone, and are two steps all the same.
      const again = request.at(-1)?.kind === kind;
      request.push({
        log,
        line,
        service,
        template,
        timeMs,
        kind: again ? `${kind}\nagain` : kind,
        failed: weight >= CERTAIN,
      });
    }
  }
  return [...requests.values()]
    .map((request) => request.sort((a, b) => a.timeMs - b.timeMs))
    .filter((request) => request.length <= MAX_REQUEST_LINES && request.every(({ timeMs }) => timeMs >= fromMs));
}

/** A request that logged an error has said why it stopped. */
function succeeded(request: readonly Step[]): boolean {
  return !request.some(({ failed }) => failed);
}

/** In healthy requests, a step is always followed by `next`. */
interface Rule {
  next: Step;
  /** `next` is back in a service that called this one, so it is this one that fails to answer. */
  returns: boolean;
  seen: number;
}

function rulesOf(requests: readonly Step[][]): Map<string, Rule> {
  const steps = requests.flatMap((request) => request.map(({ kind }, index) => ({ kind, request, index })));
  const showings = groupBy(steps, ({ kind }) => kind);
  const rules = new Map<string, Rule>();
  for (const [kind, all] of showings) {
    if (all.length < MIN_HEALTHY) continue;
    const followers = all.slice(0, MIN_HEALTHY).flatMap(({ request, index }) => request[index + 1] ?? []);
    const next = followers.find(
      (step) => all.filter(({ request, index }) => isNear(request, index, step.kind)).length >= all.length * ALWAYS,
    );
    if (!next) continue;
    const returns = all.every(
      ({ request, index }) => depthOf(request, next) < depthOf(request, request[index] ?? next),
    );
    rules.set(kind, { next, returns, seen: all.length });
  }
  return rules;
}

/** A caller logs before the services that it calls, so the later a service first shows, the deeper it is. */
function depthOf(request: readonly Step[], { service }: Step): number {
  return request.findIndex((step) => step.service === service);
}

function isAlike(a: Step, b: Step): boolean {
  const wordsOf = ({ template }: Step): Set<string> => new Set(template.split(" "));
  return a.service === b.service && a.template !== b.template && likeness(wordsOf(a), wordsOf(b)) >= ALIKE;
}

function isNear(request: readonly Step[], index: number, kind: string): boolean {
  return request.slice(Math.max(0, index - 1), index + 1 + SLACK_LINES).some((step) => step.kind === kind);
}

/** What the service that owns `missing` logged nearest in time to `from`. */
function nearest(steps: readonly Step[], missing: Step, from: Step): Step | undefined {
  const distance = ({ timeMs }: Step): number => Math.abs(timeMs - from.timeMs);
  return steps.filter(({ service }) => service === missing.service).sort((a, b) => distance(a) - distance(b))[0];
}
