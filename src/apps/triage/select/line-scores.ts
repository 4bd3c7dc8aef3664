import { SIGNAL } from "../score/judge.js";
import type { Log } from "../score/log.js";
import type { Candidate } from "./candidates.js";
import type { Build, FeatureName, Suspect } from "./features.js";
import { bodyAt, type Survey } from "./survey.js";
import type { Weights } from "./weights.js";

/** By line number. */
type LineScores = Map<number, number>;

export interface ScoredLog {
  log: Log;
  lines: Survey;
  /** How likely each suspect line is to be the cause, up to 1. */
  causes: LineScores;
  /** How much each line is worth reading, as a suspect or as the context of one. */
  scores: LineScores;
  /** The lines at which a window may be opened. */
  seeds: number[];
  /** A build's failure is one story, which may go on in the next window when one is full. */
  build: boolean;
}

export const LEAD_IN_LINES = 1000;
const BUILD_REACH = 30;
const SERVICE_REACH = 8;
const MAX_SEEDS = 80;
/** Odds are raised to this power to share out the reading, so that the runners-up get some of it. */
const FLATTENING = 0.3;
const MIN_READING_SCORE = 0.03;
/** What the last line of a failed step scores, whatever it says, and how many lines before it score half of that. */
const END_SCORE = 0.4;
const END_HALVING_LINES = 15;
/** The root of a stack trace ranks just above the line that opens it. */
const ROOT_LEAD = 1.001;

/** In a service's log, only the one showing of each problem has a score: its body, and a few lines around it. */
export function scoreService(log: Log, lines: Survey, candidates: readonly Candidate[]): ScoredLog {
  const causes: LineScores = new Map();
  for (const { line, score } of candidates.filter((candidate) => lines.has(candidate.line))) {
    const chain = bodyAt(lines, line).causes;
    // Java prints the root of a chain of exceptions last, and Python first.
    const root = chain.findLast((at) => /^\s*(?:Caused by|--->|\[cause\])/.test(lines.get(at)?.text ?? "")) ?? chain[0];
    for (const at of [line, ...chain]) raise(causes, at, at === root ? score * ROOT_LEAD : score);
  }
  const scores: LineScores = new Map();
  for (const [line, score] of causes) spread(scores, lines, line, score, SERVICE_REACH);
  return { log, lines, causes, scores, seeds: [...causes.keys()], build: false };
}

/** A suspect's odds are e to the sum of its features' weights. They are given over those of the best in any build. */
export function scoreBuilds(builds: ReadonlyMap<Log, Build & { suspects: Suspect[] }>, weights: Weights): ScoredLog[] {
  const sumOf = ({ features }: Suspect): number =>
    Object.entries(features).reduce((sum, [name, value]) => sum + weights[name as FeatureName] * Number(value), 0);
  const summed = [...builds].map(([log, build]) => ({
    log,
    build,
    sums: build.suspects.map((suspect) => ({ line: suspect.line, sum: sumOf(suspect) })),
  }));
  const top = summed.flatMap(({ sums }) => sums).reduce((best, { sum }) => Math.max(best, sum), -Infinity);
  return summed.map(({ log, build, sums }) => {
    const causes: LineScores = new Map();
    for (const { line, sum } of sums) raise(causes, line, Math.exp(sum - top));
    const likeliest = [...causes].sort(([, a], [, b]) => b - a).slice(0, MAX_SEEDS);
    const seeds = [
      ...likeliest.flatMap(([line]) => [line, ...bodyAt(build.lines, line).causes]),
      ...build.outline.failures.map(({ line }) => line),
    ];
    return {
      log,
      lines: build.lines,
      causes,
      scores: readingScores(log, build, causes),
      seeds: [...new Set(seeds)],
      build: true,
    };
  });
}

/** The suspects are worth reading, and so is whatever a failed step printed last. */
function readingScores(log: Log, { lines, outline, isUsual }: Build, causes: LineScores): LineScores {
  const scores: LineScores = new Map();
  for (const [line, odds] of causes) {
    const weight = lines.get(line)?.weight ?? 0;
    const score = (odds ** FLATTENING * (1 + weight)) / 2;
    if (score > MIN_READING_SCORE) spread(scores, lines, line, score, BUILD_REACH);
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
      const share = (line >= from ? 1 : 0.3) * (isUsual(surveyed.template) || surveyed.routine ? 0.6 : 1);
      scores.set(line, (scores.get(line) ?? 0) + (END_SCORE * weight * share) / (1 + distance / END_HALVING_LINES));
      if (surveyed.indent >= 0) distance += surveyed.routine ? 0.4 : 1;
    }
  }
  return scores;
}

/** Gives a suspect's score to its line and its trace's causes, most of it to its body, and less to the lines around. */
function spread(scores: LineScores, lines: Survey, line: number, score: number, reach: number): void {
  const give = (at: number, share: number): void => {
    const surveyed = lines.get(at);
    if (surveyed) raise(scores, at, score * share * (surveyed.routine && at !== line ? 0.5 : 1));
  };
  const { end, causes } = bodyAt(lines, line);
  for (const at of [line, ...causes]) give(at, 1);
  for (let at = line + 1; at <= end; at++) give(at, 0.8 / (1 + (at - line) / 25));
  for (let step = 1; step <= reach; step++) {
    give(line - step, 0.5 / (1 + step / 3));
    give(end + step, 0.6 / (1 + step / 6) / (1 + (end - line) / 25));
  }
}

function raise(scores: LineScores, line: number, score: number): void {
  scores.set(line, Math.max(scores.get(line) ?? 0, score));
}
