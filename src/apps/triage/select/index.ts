import type { LineRange } from "../../../contract/slice.js";
import type { Outline } from "../parse/steps.js";
import { CERTAIN } from "../score/judge.js";
import type { Log } from "../score/log.js";
import type { LogPlace } from "../score/problems.js";
import type { Scan } from "../score/scan.js";
import type { Baseline } from "./baseline.js";
import { type Candidate, candidatesOf } from "./candidates.js";
import { markConsequences } from "./consequences.js";
import { type Build, type Suspect, suspectsOf } from "./features.js";
import { markGotOver, unlessGotOver } from "./got-over.js";
import { LEAD_IN_LINES, type ScoredLog, scoreBuilds, scoreService } from "./line-scores.js";
import { missedSteps } from "./requests.js";
import { type Survey, survey } from "./survey.js";
import { WEIGHTS, type Weights } from "./weights.js";
import { type Budget, type Choice, pickWindows } from "./windows.js";

/** What a close look at the logs found. */
export interface Evidence {
  /** All of them, whether or not they were looked at. */
  candidates: Candidate[];
  surveys: Map<Log, Survey>;
  /** The logs of builds that failed. */
  builds: Map<Log, Build & { suspects: Suspect[] }>;
  /** For every other log, its best candidates. */
  services: Map<Log, Candidate[]>;
}

export interface Selection extends Evidence {
  /** Best first. */
  picks: Picked[];
  /** In the first pick. There is none if nothing is wrong. */
  cause?: LogPlace;
}

export interface Picked extends Choice {
  /** How much it is worth reading. */
  score: number;
  /** How likely its best line is to be the cause. */
  causeScore: number;
}

interface ExamineOptions {
  budget: Budget;
  baseline?: Baseline;
  signal?: AbortSignal;
}

const MIN_CANDIDATES = 120;
const MAX_CANDIDATES = 600;
/** Beyond those, this many of a failed build's errors get a short look, however far they are from its end. */
const FAR_CANDIDATES = 400;
/** The best few are followed as far as a stack trace can go. */
const LONG_LOOKS = 5;
/** In a build, the rest of the best get a short look too. */
const WIDE_LOOKS = 50;
/** Where many steps failed, they share the lines that are read before their ends. */
const ALL_LEAD_IN_LINES = 5000;
const MIN_LEAD_IN_LINES = 100;
const MAX_BUILDS = 40;
const MIN_LINES_FOR_END = 40;
const MIN_SEQUEL_LINES = 5;
/** A line that calls itself a warning weighs less than this, unless it says that something failed. */
const MERE_WARNING = 0.35;
/** A log that has lost less of its usual lines may only have had other work to do. */
const MOSTLY_SILENT = 0.5;

/** Finds the likely cause, and spends the budget on it and on the next best lines. */
export async function select(scan: Scan, options: ExamineOptions): Promise<Selection> {
  return choose(await examine(scan, options), options.budget);
}

/** Reads the lines around the best candidates, and the ends of the steps that failed. */
export async function examine(scan: Scan, { budget, baseline, signal }: ExamineOptions): Promise<Evidence> {
  const missed = baseline ? await missedSteps(baseline.healthy.logs, scan.logs, signal) : [];
  const { candidates, outlines } = candidatesOf(scan, baseline, missed);
  const wanted = Math.min(MAX_CANDIDATES, Math.max(MIN_CANDIDATES, Math.min(budget.slices * 3, budget.lines / 4)));
  const shortlist = candidates.slice(0, wanted);
  const hasFailed = (log: Log): boolean => Boolean(outlines.get(log)?.failures.length);
  const failed = new Set(withoutCopies(scan.logs.filter(hasFailed)).slice(0, MAX_BUILDS));
  const far = candidates
    .slice(wanted)
    .filter(({ log, problem }) => failed.has(log) && problem.weight >= CERTAIN)
    .slice(0, FAR_CANDIDATES);

  const steps = [...failed].flatMap((log) => outlines.get(log)?.failures ?? []).length;
  const leadIn = Math.round(Math.min(LEAD_IN_LINES, Math.max(MIN_LEAD_IN_LINES, ALL_LEAD_IN_LINES / steps)));

  const evidence: Evidence = { candidates, surveys: new Map(), builds: new Map(), services: new Map() };
  for (const log of scan.logs) {
    const outline: Outline | undefined = failed.has(log) ? outlines.get(log) : undefined;
    const own = shortlist.filter((candidate) => candidate.log === log);
    const near = (places: LogPlace[], before: number, after: number): LineRange[] =>
      places.flatMap((at) => (at.log === log ? around(at.line, before, after) : []));
    const ranges = [
      ...(outline?.failures ?? []).map(({ line }) => around(line, leadIn, 30)),
      ...near(shortlist.slice(0, LONG_LOOKS), 30, 600),
      ...near(outline ? shortlist.slice(0, WIDE_LOOKS) : own, 30, 160),
      ...near(far, 6, 20),
      ...near(
        shortlist.flatMap(({ problem }) => [problem.first, problem.last]),
        outline ? 6 : 0,
        outline ? 20 : 0,
      ),
    ];
    if (ranges.length === 0) continue;
    const lines = await survey(log, ranges, signal);
    markGotOver(lines);
    evidence.surveys.set(log, lines);
    if (outline) {
      const isUsual = (template: string): boolean =>
        template !== "" && Boolean(baseline?.countOf(log.family, template));
      const build = { lines, outline, isUsual };
      evidence.builds.set(log, { ...build, suspects: suspectsOf(build) });
    } else if (!hasFailed(log))
      evidence.services.set(
        log,
        own.map((candidate) => unlessGotOver(candidate, lines)),
      );
  }
  markConsequences([...evidence.services.values()].flat(), evidence.surveys, scan.logs);
  return evidence;
}

/** Scores the lines and picks the windows. It reads nothing, so other weights can be tried on the same evidence. */
export function choose(evidence: Evidence, budget: Budget, weights: Weights = WEIGHTS): Selection {
  const { builds, services, surveys } = evidence;
  const scoredLogs = [
    ...scoreBuilds(builds, weights),
    ...[...services].map(([log, own]) => scoreService(log, surveys.get(log) ?? new Map(), own)),
  ];
  const [best] = scoredLogs
    .flatMap((scored) => [...scored.causes].map(([line, score]) => ({ scored, line, score })))
    .sort((a, b) => b.score - a.score || a.line - b.line);
  const holdsBest = ({ scored, start, end }: Choice): boolean =>
    scored === best?.scored && best.line >= start && best.line <= end;
  // However many errors a step has, the lines that end it say how it failed.
  const end = best && builds.get(best.scored.log)?.outline.failures.find(({ line }) => line > best.line);
  const required = best
    ? [best, ...(end && budget.lines >= MIN_LINES_FOR_END ? [{ ...best, line: end.line }] : [])]
    : [];
  const picks = pickWindows(scoredLogs, budget, required)
    .filter(isWorthACall)
    .map((pick) => ({ ...pick, score: scoreOf(pick), causeScore: Math.max(0, ...valuesIn(pick, pick.scored.causes)) }))
    .sort((a, b) => Number(holdsBest(b)) - Number(holdsBest(a)) || b.causeScore - a.causeScore || b.score - a.score);
  const isWrong = builds.size > 0 || [...services.values()].flat().some(isTrouble);
  return { ...evidence, picks, ...(best && isWrong && { cause: { log: best.scored.log, line: best.line } }) };
}

/** Healthy systems warn, a build that passed got over its errors, and what the baseline has is no news. */
function isTrouble({ log, line, problem, novelty, missedStep, gotOver, lost = 0 }: Candidate): boolean {
  if (gotOver || log.marks.at(-1)?.kind === "succeeded" || novelty === "known") return false;
  if (problem.weight === 0) return missedStep !== undefined || lost >= MOSTLY_SILENT;
  return novelty !== undefined || log.remarks.has(line) || problem.weight > MERE_WARNING;
}

/** The last of a budget can go to a scrap that only continues a full window. */
function isWorthACall({ scored, start, end }: Choice): boolean {
  return end - start + 1 >= MIN_SEQUEL_LINES || scored.seeds.some((seed) => seed >= start && seed <= end);
}

function around(line: number, before: number, after: number): LineRange {
  return { start_line: Math.max(1, line - before), end_line: line + after };
}

function valuesIn({ start, end }: Choice, values: ScoredLog["scores"]): number[] {
  return Array.from({ length: end - start + 1 }, (_, index) => values.get(start + index) ?? 0);
}

/** A service's window is as good as its best line. A build's is as good as its best few, as the last line says little. */
function scoreOf(pick: Choice): number {
  const counted = pick.scored.build ? 5 : 1;
  return valuesIn(pick, pick.scored.scores)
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
