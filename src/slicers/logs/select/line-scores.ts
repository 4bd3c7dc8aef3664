import { SIGNAL } from "../judge.js";
import type { Problems } from "../problems.js";
import type { Log } from "../scan.js";
import type { Outline } from "../steps.js";
import type { Baseline } from "./baseline.js";
import { type Candidate, rarity } from "./candidates.js";
import { endOfBody, type Survey } from "./survey.js";

/** What each line would be worth to a reader, by number. */
export type LineScores = Map<number, number>;

const BUILD_REACH = 30;
const LIST_GAP_LINES = 12;
const SERVICE_REACH = 8;
export const LEAD_IN_LINES = 400;

/** In a service's log, only the one showing of each problem has a score: its body, and a few lines around it. */
export function serviceScores(lines: Survey, candidates: readonly Candidate[]): LineScores {
  const scores: LineScores = new Map();
  for (const { line, score } of candidates) radiate(scores, lines, line, score, SERVICE_REACH);
  return scores;
}

/** In a build's log, every signal has a score, and so has whatever a failed step printed last. */
export function buildScores(
  log: Log,
  lines: Survey,
  outline: Outline,
  problems: Problems,
  baseline?: Baseline,
): LineScores {
  const scores: LineScores = new Map();
  const isKnown = (template: string): boolean => template !== "" && (baseline?.countOf(log.family, template) ?? 0) > 0;
  const echoes = echoesIn(lines);
  for (const [line, { weight, template }] of lines) {
    if (weight === 0) continue;
    const count = weight >= SIGNAL ? (problems.get(log.family, template)?.count ?? 1) : 1;
    const score = weight * outline.standing(line) * rarity(count) * (isKnown(template) ? 0.3 : 1);
    radiate(scores, lines, line, echoes.has(line) ? score * 0.4 : score, BUILD_REACH);
  }
  // What a CI system prints after its word on a step is no context for that step.
  for (const { line: end } of log.marks.filter((mark) => mark.kind === "failed")) {
    for (let line = end + 4; line <= end + BUILD_REACH && (lines.get(line)?.weight ?? 1) < SIGNAL; line++) {
      scores.set(line, (scores.get(line) ?? 0) * 0.1);
    }
  }
  for (const { from, line: end, weight } of outline.failures) {
    let distance = 0;
    for (let line = end; line > end - LEAD_IN_LINES && line > 0; line--) {
      const surveyed = lines.get(line);
      if (!surveyed) continue;
      const share = (line >= from ? 1 : 0.3) * (isKnown(surveyed.template) || surveyed.routine ? 0.6 : 1);
      scores.set(line, (scores.get(line) ?? 0) + (0.5 * weight * share) / (1 + distance / 25));
      if (surveyed.indent >= 0) distance += surveyed.routine ? 0.4 : 1;
    }
  }
  return scores;
}

/** The signals that say again what the first and the last of their kind say. Those in one list are no echoes. */
function echoesIn(lines: Survey): Set<number> {
  const showings = new Map<string, number[][]>();
  for (const [line, { weight, template }] of lines) {
    if (weight < SIGNAL) continue;
    const lists = showings.get(template) ?? [];
    const list = lists.at(-1);
    if (list && line - (list.at(-1) ?? 0) <= LIST_GAP_LINES) list.push(line);
    else lists.push([line]);
    showings.set(template, lists);
  }
  return new Set([...showings.values()].flatMap((lists) => lists.slice(1, -1).flat()));
}

/** Gives a signal's score to its line, most of it to its body, and less and less to the lines around them. */
function radiate(scores: LineScores, lines: Survey, line: number, score: number, reach: number): void {
  const raise = (at: number, share: number): void => {
    if (lines.has(at)) scores.set(at, Math.max(scores.get(at) ?? 0, score * share));
  };
  const end = endOfBody(lines, line);
  raise(line, 1);
  for (let at = line + 1; at <= end; at++) raise(at, 0.8 / (1 + (at - line) / 25));
  for (let step = 1; step <= reach; step++) {
    raise(line - step, 0.5 / (1 + step / 3));
    raise(end + step, 0.6 / (1 + step / 4) / (1 + (end - line) / 25));
  }
}
