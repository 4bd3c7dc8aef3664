import { type LikelyCause, linesOf, type Slice, type Unread, type Window } from "../../../contract/slice.js";
import { plural } from "../../../contract/text.js";
import { CERTAIN, SIGNAL } from "../judge.js";
import type { Level } from "../level.js";
import type { Place } from "../problems.js";
import type { Log } from "../scan.js";
import type { Candidate } from "./candidates.js";
import type { Selection } from "./index.js";
import type { Choice } from "./windows.js";

const WORST_FIRST: Level[] = ["fatal", "error", "warning", "info"];
const MAX_TRACES = 8;
const MAX_SUSPECTS = 3;

export function describe(
  pick: Selection["picks"][number],
  window: Window,
  { picks, candidates, surveys }: Selection,
): Slice {
  const { scored, start, end, score } = pick;
  const lines = [...scored.lines].filter(([line]) => line >= start && line <= end).map(([, surveyed]) => surveyed);
  const signals = lines.filter((line) => line.weight >= SIGNAL);
  const held = candidates.filter((candidate) => holds(pick, candidate));
  const candidate = held.toSorted((a, b) => b.score - a.score)[0];
  const timeAt = ({ log, line }: Place): number | undefined => surveys.get(log)?.get(line)?.timeMs;
  const times = candidate ? [candidate.problem.first, candidate.problem.last].map(timeAt) : [];
  const known = (times.some(Boolean) ? times : signals.map((line) => line.timeMs)).filter((time) => time !== undefined);
  const [first, last] = known.length > 0 ? [Math.min(...known), Math.max(...known)].map(iso) : [];
  // An id is passed on only if redaction left it in the window.
  const traces = [...new Set(signals.flatMap((line) => line.trace ?? []))].filter((id) => window.text.includes(id));
  const endsStep = scored.log.marks.some(({ kind, line }) => kind === "failed" && line >= start && line <= end);
  const certain = held.some(
    ({ problem, novelty }) => problem.weight >= CERTAIN && novelty !== "known" && novelty !== "variant",
  );
  const allShown =
    candidate?.alike === 0 && holds(pick, candidate.problem.first) && holds(pick, candidate.problem.last);
  const note = [candidate && !allShown && repeats(candidate, first, last), candidate && comparison(candidate)]
    .filter(Boolean)
    .join(" ");
  return {
    windows: [{ ...window, suspects: suspectsIn(pick) }],
    facts: {
      score: Number(score.toFixed(2)),
      cause_score: Number((score / (picks[0]?.score ?? score)).toFixed(2)),
      signals: signals.length,
      repeats: candidate ? candidate.problem.count + candidate.alike : 1,
      level: WORST_FIRST.find((level) => lines.some((line) => line.level === level)) ?? "none",
      position: Number((end / scored.log.lines).toFixed(2)),
      ...(scored.build && { ends_failed_step: endsStep }),
      ...(first && last && { first_time: first, last_time: last }),
      ...(candidate?.novelty && { against_baseline: candidate.novelty }),
      ...(candidate?.lost && { share_of_usual_lines_gone: Number(candidate.lost.toFixed(2)) }),
      ...(candidate?.consequence && { follows_failure_elsewhere: true }),
    },
    ...(note && { note }),
    ...((scored.build ? endsStep || (certain && score >= 0.6) : certain) && { strong: true }),
    ...(first && { time: first }),
    ...(traces.length > 0 && { traces: traces.slice(0, MAX_TRACES) }),
  };
}

/** The signals that score highest, one of each kind, best first. A CI system's word on a step names no cause. */
function suspectsIn({ scored: { log, lines, scores }, start, end }: Choice): number[] {
  const verdicts = new Set(log.marks.filter(({ kind }) => kind === "failed").map(({ line }) => line));
  const signals = [...lines]
    .filter(([line, { weight }]) => line >= start && line <= end && weight >= SIGNAL && !verdicts.has(line))
    .map(([line, { weight, template }]) => ({ line, template, rank: weight * (scores.get(line) ?? 0) }))
    .sort((a, b) => b.rank - a.rank);
  return signals
    .filter((signal) => signal === signals.find(({ template }) => template === signal.template))
    .slice(0, MAX_SUSPECTS)
    .map(({ line }) => line);
}

/** The first suspect of the first slice. */
export function likelyCauseOf(slices: readonly Slice[]): LikelyCause | null {
  const window = slices[0]?.windows[0];
  if (!window) return null;
  const line = window.suspects?.[0] ?? window.start_line;
  return { file: window.file, line, text: linesOf(window)[line - window.start_line]?.trim() ?? "" };
}

/** For each log, how many of its problems no window shows. */
export function leftOver(logs: readonly Log[], { candidates, picks }: Selection): Unread[] {
  const missed = new Map<Log, Candidate[]>(logs.map((log) => [log, []]));
  for (const candidate of candidates) {
    const { weight, first, last } = candidate.problem;
    if (weight > 0 && !picks.some((pick) => holds(pick, first) || holds(pick, last)))
      missed.get(candidate.log)?.push(candidate);
  }
  return [...missed].flatMap(([log, left]) => {
    const lines = left.reduce((sum, candidate) => sum + candidate.problem.count + candidate.alike, log.dropped);
    if (lines === 0) return [];
    const kinds = log.dropped > 0 || left.length === 0 ? "many kinds" : plural(left.length, "kind");
    const best = left[0] ? `; the best is at line ${left[0].line}` : "";
    const reason = `${plural(lines, "suspect line")} of ${kinds} ranked too low for the budget${best}`;
    return [{ file: log.source.file, reason }];
  });
}

function holds({ scored, start, end }: Choice, { log, line }: Place): boolean {
  return scored.log === log && line >= start && line <= end;
}

function repeats({ problem, alike, line }: Candidate, first?: string, last?: string): string | undefined {
  const count = problem.count + alike;
  if (count < 2) return undefined;
  const span = first && first !== last ? `, first at ${first} and last at ${last}` : "";
  return `Lines like line ${line} occur ${alike > 0 ? "at least " : ""}${count} times${span}.`;
}

function comparison({ novelty, lost, line }: Candidate): string | undefined {
  if (lost) return `This log has stopped printing messages that made up ${Math.round(lost * 100)}% of it when healthy.`;
  if (novelty === "variant") return `The healthy baseline has lines that differ from line ${line} in a word or two.`;
  if (novelty === "new") return `The healthy baseline has nothing like line ${line}.`;
  if (novelty === "more frequent") return `Lines like line ${line} are far more frequent than in the healthy baseline.`;
  return novelty && `The healthy baseline has lines like line ${line} too.`;
}

function iso(timeMs: number): string {
  return new Date(timeMs).toISOString();
}
