import type { LineRange } from "../../../contract/slice.js";
import { SIGNAL } from "../judge.js";
import type { Period } from "../period.js";
import type { Log, Scan } from "../scan.js";
import type { Baseline } from "./baseline.js";
import { type Candidate, candidatesOf } from "./candidates.js";
import { markConsequences } from "./consequences.js";
import { buildScores, LEAD_IN_LINES, serviceScores } from "./line-scores.js";
import { type Survey, survey } from "./survey.js";
import { type Budget, type Choice, pickWindows, type ScoredLog } from "./windows.js";

export interface Selection {
  /** Best first. */
  picks: (Choice & { score: number })[];
  /** All of them, whether or not a window holds them. */
  candidates: Candidate[];
  surveys: Map<Log, Survey>;
}

interface SelectOptions {
  budget: Budget;
  baseline?: Baseline;
  period?: Period;
  signal?: AbortSignal;
}

const MIN_CANDIDATES = 120;
const MAX_CANDIDATES = 600;
const MAX_BUILDS = 40;
const MIN_SEQUEL_LINES = 5;
const MAX_SEEDS = 300;

/** Looks closely at the lines around the best candidates, and spends the budget on them. */
export async function select(scan: Scan, { budget, baseline, period, signal }: SelectOptions): Promise<Selection> {
  const { candidates, outlines } = candidatesOf(scan, baseline);
  const wanted = Math.min(budget.slices * 3, budget.lines / 4);
  const shortlist = candidates.slice(0, Math.min(MAX_CANDIDATES, Math.max(MIN_CANDIDATES, wanted)));
  const failed = withoutCopies([...outlines].filter(([, outline]) => outline.failures.length > 0).map(([log]) => log));
  const builds = new Set(failed.slice(0, MAX_BUILDS));

  const surveys = new Map<Log, Survey>();
  for (const log of scan.logs) {
    const failures = builds.has(log) ? (outlines.get(log)?.failures ?? []) : [];
    const ranges = [
      ...failures.map(({ line }) => around(line, LEAD_IN_LINES, 60)),
      ...shortlist.filter((candidate) => candidate.log === log).map(({ line }) => around(line, 30, 160)),
      ...shortlist
        .flatMap(({ problem }) => [problem.first, problem.last])
        .flatMap((at) => (at.log === log ? around(at.line, 0, 0) : [])),
    ];
    if (ranges.length > 0) surveys.set(log, await survey(log, ranges, period, signal));
  }
  markConsequences(shortlist, surveys, scan.logs);

  const scoredLogs = [...surveys].flatMap(([log, lines]): ScoredLog[] => {
    const outline = outlines.get(log);
    const own = shortlist.filter((candidate) => candidate.log === log);
    if (!outline?.failures.length)
      return [
        { log, lines, scores: serviceScores(lines, own), seeds: own.map((candidate) => candidate.line), build: false },
      ];
    if (!builds.has(log)) return [];
    const scores = buildScores(log, lines, outline, scan.problems, baseline);
    const signals = [...lines].filter(([, { weight }]) => weight >= SIGNAL).map(([line]) => line);
    signals.sort((a, b) => (scores.get(b) ?? 0) - (scores.get(a) ?? 0));
    const seeds = [...outline.failures.map(({ line }) => line), ...signals.slice(0, MAX_SEEDS)];
    return [{ log, lines, scores, seeds, build: true }];
  });
  const picks = pickWindows(scoredLogs, budget)
    .filter(isWorthACall)
    .map((pick) => ({ ...pick, score: scoreOf(pick) }));
  return { picks: picks.sort((a, b) => b.score - a.score), candidates, surveys };
}

/** The last of a budget can go to a scrap that only continues a full window. */
function isWorthACall({ scored, start, end }: Choice): boolean {
  return end - start + 1 >= MIN_SEQUEL_LINES || scored.seeds.some((seed) => seed >= start && seed <= end);
}

function around(line: number, before: number, after: number): LineRange {
  return { start_line: Math.max(1, line - before), end_line: line + after };
}

/** A service's window is as good as its best line. A build's is as good as its best few, as the last line says little. */
function scoreOf({ scored, start, end }: Choice): number {
  const values = Array.from({ length: end - start + 1 }, (_, index) => scored.scores.get(start + index) ?? 0);
  const counted = scored.build ? 5 : 1;
  return values
    .sort((a, b) => b - a)
    .slice(0, counted)
    .reduce((sum, value) => sum + value / counted, 0);
}

/** The zip from GitHub Actions holds each job twice: whole, and step by step. The longer log of a failure is kept. */
function withoutCopies(logs: Log[]): Log[] {
  const seen = new Set<string>();
  return logs
    .toSorted((a, b) => b.lines - a.lines)
    .filter(({ source, marks }) => {
      const timeMs = marks.findLast((mark) => mark.kind === "failed" || mark.kind === "verdict")?.timeMs;
      const key = `${source.path} ${timeMs}`;
      return source.member === undefined || timeMs === undefined || (!seen.has(key) && seen.add(key));
    });
}
