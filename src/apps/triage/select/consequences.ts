// Among the errors of services, tells the one that started the trouble from those that it caused, and from the usual.

import { templateOf } from "../parse/template.js";
import { CERTAIN } from "../score/judge.js";
import type { Log } from "../score/log.js";
import type { LogPlace } from "../score/problems.js";
import type { Candidate } from "./candidates.js";
import type { Survey, SurveyedLine } from "./survey.js";

/** What a candidate's score is multiplied by. */
const CONSEQUENCE = 0.6;
const LATER = 0.8;
const BACKGROUND = 0.7;

/** How long after a failure another is taken to follow from it. */
const FOLLOWS_WITHIN_MS = 5 * 60_000;
const FOLLOWS_WITHIN_LINES = 300;
const MIN_BACKGROUND_LINES = 100;

/** What a program says when something that it called has failed. */
const PASSED_ON =
  /connection (?:refused|reset|closed|terminated|lost)|\bE(?:CONN\w+|TIMEDOUT|PIPE)\b|broken pipe|\bupstream\b|timed? ?out|deadline exceeded|unavailable|unreachable|bad gateway|circuit.?breaker|(?:health|readiness|liveness).?(?:check|probe)|[ =:"]50[0234]\b/i;
/** What needs no other failure to explain it. */
const SELF_EXPLAINING =
  /no space left|disk (?:is )?full|quota exceeded|out of ?memory|\boom|too many open files|read-only file system|(?:certificate|token|licen[cs]e|password) (?:has |is )?expired|segfault|segmentation fault|corrupt/i;

/** Marks down the candidates that are less likely to be the cause than their wording alone suggests. */
export function markConsequences(
  candidates: readonly Candidate[],
  surveys: ReadonlyMap<Log, Survey>,
  logs: readonly Log[],
): void {
  const lineAt = ({ log, line }: LogPlace): SurveyedLine | undefined => surveys.get(log)?.get(line);
  const firstFailures = firstFailuresOf(surveys);
  const sources = [...surveys.values()].flatMap((lines) => [
    ...new Set([...lines.values()].flatMap(({ source }) => source ?? [])),
  ]);
  const services = [...new Set([...logs.map(({ family }) => family), ...sources].map(serviceOf))].filter(
    (service) => !GENERIC.test(service),
  );
  const errors = candidates.flatMap((candidate) => {
    const line = lineAt(candidate);
    return line && candidate.problem.weight > 0 ? [{ ...line, candidate }] : [];
  });

  for (const { candidate, trace = "", timeMs = 0, text, source = candidate.log.family } of errors) {
    const first = firstFailures.get(trace);
    const follows = first !== undefined && first.source !== source && first.timeMs < timeMs;
    const [own, words] = [serviceOf(source), ` ${candidate.problem.template} `];
    const blames = services.some((service) => !own.includes(service) && words.includes(` ${service} `));
    candidate.consequence = follows || (blames && !SELF_EXPLAINING.test(text));
  }

  const origins = errors.filter(
    ({ candidate, weight, text }) =>
      weight >= CERTAIN && !candidate.consequence && !isUsual(candidate) && !PASSED_ON.test(text),
  );
  for (const error of errors) {
    const { candidate, text } = error;
    const earlier = SELF_EXPLAINING.test(text) ? [] : origins.filter((origin) => mayFollow(error, origin));
    const isLater = earlier.length > 0;
    candidate.consequence ||=
      (isLater && PASSED_ON.test(text)) || earlier.some(({ text }) => SELF_EXPLAINING.test(text));
    candidate.score *= candidate.consequence ? CONSEQUENCE : isLater ? LATER : 1;
    if (isBackground(candidate)) candidate.score *= BACKGROUND;
  }
}

type SeenError = SurveyedLine & { candidate: Candidate };

/** Errors of two different requests do not follow from each other. Within one tick of the clock, a log's order decides. */
function mayFollow(later: SeenError, earlier: SeenError): boolean {
  if (later.trace && earlier.trace && later.trace !== earlier.trace && !PASSED_ON.test(later.text)) return false;
  const gapMs = later.timeMs === undefined || earlier.timeMs === undefined ? 0 : later.timeMs - earlier.timeMs;
  if (gapMs !== 0) return gapMs > 0 && gapMs <= FOLLOWS_WITHIN_MS;
  const gapLines = later.candidate.line - earlier.candidate.line;
  return later.candidate.log === earlier.candidate.log && gapLines > 0 && gapLines <= FOLLOWS_WITHIN_LINES;
}

function isUsual(candidate: Candidate): boolean {
  return candidate.novelty === "known" || candidate.novelty === "variant" || isBackground(candidate);
}

/** With no baseline to ask, an error that runs from a log's start to its end was there before the trouble. */
function isBackground({ novelty, problem: { first, last, count } }: Candidate): boolean {
  if (novelty || count < 3 || first.log.lines < MIN_BACKGROUND_LINES) return false;
  return first.line < first.log.lines * 0.2 && last.line > last.log.lines * 0.7;
}

/** For each request, the service in which it failed first, and when. */
function firstFailuresOf(surveys: ReadonlyMap<Log, Survey>): Map<string, { source: string; timeMs: number }> {
  const failures = new Map<string, { source: string; timeMs: number }>();
  for (const [{ family }, lines] of surveys) {
    for (const { trace, timeMs, weight, source = family } of lines.values()) {
      if (!trace || timeMs === undefined || weight < CERTAIN) continue;
      if (timeMs < (failures.get(trace)?.timeMs ?? Infinity)) failures.set(trace, { source, timeMs });
    }
  }
  return failures;
}

/** File names that are words of any error, and so name no service. */
const GENERIC = /^(?:|errors?|access|app|server|service|system|main|out|std(?:in|out|err)|log|build|test|debug)$/i;

function serviceOf(name: string): string {
  return templateOf(name.replace(/^.*\//, "").replace(/\.\w+$/, ""));
}
