import { type Outline, outlineOf } from "../parse/steps.js";
import { likeness } from "../parse/template.js";
import { CERTAIN, SIGNAL } from "../score/judge.js";
import type { Log } from "../score/log.js";
import { type LogPlace, type Problem, roughRank } from "../score/problems.js";
import type { Scan } from "../score/scan.js";
import type { Baseline, Novelty } from "./baseline.js";
import type { MissedStep } from "./requests.js";

/** A problem that may deserve a slice, and the place to show it. */
export interface Candidate extends LogPlace {
  problem: Problem;
  score: number;
  novelty?: Novelty;
  /** Lines of other templates that differ from this one only in a word or two. */
  alike: number;
  /** It tells of a failure that happened elsewhere. */
  consequence?: boolean;
  /** The program said that it got over it. */
  gotOver?: boolean;
  /** The share of its usual lines that the log has stopped printing. The candidate shows what it prints instead. */
  lost?: number;
  /** A step that requests no longer reach. The candidate is the nearest line of the service that owns it. */
  missedStep?: MissedStep;
}

interface Candidates {
  /** Best first. */
  candidates: Candidate[];
  outlines: Map<Log, Outline>;
}

const NOVELTY_WEIGHTS: Record<Novelty, number> = { new: 1, variant: 0.6, "more frequent": 0.8, known: 0.1 };
const MAX_CHANGES = 2;
const NOTABLE_LOSS = 0.2;
const SHORTLIST = 1500;
const ALIKE = 0.7;
/** This many templates that are alike are one message with a name in it. */
const FLOOD = 5;

export function candidatesOf(
  { logs, problems }: Scan,
  baseline: Baseline | undefined,
  missed: MissedStep[],
): Candidates {
  const outlines = new Map<Log, Outline>();
  for (const log of logs) {
    const outline = outlineOf(log.marks, log.lines);
    if (outline) outlines.set(log, outline);
  }
  const standing = ({ log, line }: LogPlace): number => outlines.get(log)?.standing(line) ?? 1;
  const all = problems.all().flatMap((problem): Candidate[] => {
    const novelty = baseline?.noveltyOf(problem);
    const build = outlines.has(problem.first.log);
    const place = standing(problem.last) > standing(problem.first) ? problem.last : problem.first;
    const weight = problem.weight || (!build && isChange(problem, novelty) ? SIGNAL : 0);
    // A build that nothing marks as failed is full of warnings and of errors that it got over.
    if (weight < (outlines.get(place.log)?.failures.length === 0 ? CERTAIN : SIGNAL)) return [];
    const score = weight * standing(place) * (build ? rarity(problem.count) : persistence(problem.count));
    const { log, line } = place;
    return [{ log, line, problem, novelty, alike: 0, score: score * NOVELTY_WEIGHTS[novelty ?? "new"] }];
  });
  const candidates = spread(roughlyRanked(all), outlines);
  const changes = candidates.filter((candidate) => candidate.problem.weight === 0).slice(0, MAX_CHANGES);
  const silent = baseline ? silences(problems.all(), baseline).filter((candidate) => !outlines.has(candidate.log)) : [];
  const kept = [
    ...candidates.filter((candidate) => candidate.problem.weight > 0),
    ...changes,
    ...missed.slice(0, MAX_CHANGES).map(missedStepCandidate),
    ...silent.slice(0, MAX_CHANGES),
  ];
  return { candidates: kept.sort((a, b) => b.score - a.score), outlines };
}

function roughlyRanked(candidates: Candidate[]): Candidate[] {
  const rankOf = ({ score, problem }: Candidate): number => (score * roughRank(problem)) / (problem.weight + 0.01);
  return candidates
    .map((candidate) => ({ candidate, rank: rankOf(candidate) }))
    .sort((a, b) => b.rank - a.rank)
    .map(({ candidate }) => candidate);
}

/** It ranks below an error that is new and keeps coming, and above one that the baseline has in other words. */
function missedStepCandidate(missedStep: MissedStep): Candidate {
  const { place, missed, expected } = missedStep;
  const problem = { family: place.log.family, template: "", weight: 0, count: 1, first: place, last: place, crowd: 0 };
  return { ...place, problem, missedStep, alike: 0, score: 0.6 + (0.15 * missed) / expected };
}

/** A service that breaks without a word still stops printing the lines that used to follow. */
function silences(problems: Problem[], baseline: Baseline): Candidate[] {
  const commonFirst = problems.toSorted((a, b) => b.count - a.count);
  return [...baseline.losses()]
    .filter(([, lost]) => lost >= NOTABLE_LOSS)
    .sort(([, a], [, b]) => b - a)
    .flatMap(([family, lost]) => {
      const problem = commonFirst.find((candidate) => candidate.family === family);
      return problem ? [{ ...problem.last, problem, lost, alike: 0, score: SIGNAL + 0.6 * lost }] : [];
    });
}

/** A harmless line is a candidate only when it came often and the baseline does not explain that. */
function isChange(problem: Problem, novelty: Novelty | undefined): boolean {
  return novelty !== undefined && novelty !== "known" && problem.count >= 5 && problem.template !== "";
}

/** In a build, a line that is printed all the time is seldom the one that broke it. */
function rarity(count: number): number {
  return 1 / (1 + 0.12 * Math.log(Math.max(1, count)));
}

/** In a service, an error that keeps coming matters more than one that came once, up to a point. */
function persistence(count: number): number {
  return 0.85 + 0.05 * Math.min(3, Math.log(count));
}

/** Lets each candidate count for less the more like it came before, so that the budget goes to distinct problems. */
function spread(candidates: Candidate[], outlines: Map<Log, Outline>): Candidate[] {
  const groups: { words: Set<string>; family: string; members: Candidate[] }[] = [];
  for (const [index, candidate] of candidates.entries()) {
    const { family, template } = candidate.problem;
    const words = new Set(template.split(" "));
    const needed = Math.min(ALIKE, 1 - 1 / Math.max(3, words.size));
    const isLike = (group: (typeof groups)[number]): boolean =>
      group.family === family && likeness(group.words, words) >= needed;
    const group = (index < SHORTLIST ? groups : groups.slice(0, 20)).find(isLike);
    if (group) group.members.push(candidate);
    else groups.push({ words, family, members: [candidate] });
  }
  return groups
    .flatMap(({ members }) => {
      const [head, ...rest] = members;
      if (head && members.length >= FLOOD && !outlines.has(head.log)) {
        return [{ ...head, alike: rest.reduce((sum, candidate) => sum + candidate.problem.count, 0) }];
      }
      return members.map((candidate, rank) => ({ ...candidate, score: candidate.score / (1 + 0.1 * rank) }));
    })
    .sort((a, b) => b.score - a.score);
}
