import { type LikelyCause, lineAt, type Slice, type Unread, type Window } from "../../../contract/slice.js";
import { plural } from "../../../contract/text.js";
import type { Level } from "../parse/level.js";
import { iso } from "../parse/time.js";
import { fileLine } from "../read/read.js";
import { CERTAIN, SIGNAL } from "../score/judge.js";
import type { Log } from "../score/log.js";
import type { LogPlace } from "../score/problems.js";
import type { Candidate } from "./candidates.js";
import type { Picked, Selection } from "./index.js";
import { pointersOf } from "./pointers.js";
import type { MissedStep } from "./requests.js";
import { quote } from "./window.js";
import type { Choice } from "./windows.js";

const WORST_FIRST: Level[] = ["fatal", "error", "warning", "info"];
const MAX_TRACES = 8;

export function describe(pick: Picked, window: Window, { picks, candidates, surveys }: Selection): Slice {
  const { scored, start, end, score, causeScore } = pick;
  const lines = [...scored.lines].filter(([line]) => line >= start && line <= end).map(([, surveyed]) => surveyed);
  const signals = lines.filter((line) => line.weight >= SIGNAL);
  const held = candidates.filter((candidate) => holds(pick, candidate));
  const candidate = held.toSorted((a, b) => b.score - a.score)[0];
  const timeAt = ({ log, line }: LogPlace): number | undefined => surveys.get(log)?.get(line)?.timeMs;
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
  const note = [
    candidate && !allShown && repeats(candidate, first, last),
    candidate && comparison(candidate),
    ...held.map(({ log, line }) => log.remarks.get(line)),
  ]
    .filter(Boolean)
    .join(" ");
  return {
    windows: [{ ...window, ...pointersOf(pick) }],
    facts: {
      score: Number(score.toFixed(2)),
      cause_score: Number((causeScore / (picks[0]?.causeScore || 1)).toFixed(2)),
      signals: signals.length,
      repeats: candidate ? candidate.problem.count + candidate.alike : 1,
      level: WORST_FIRST.find((level) => lines.some((line) => line.level === level)) ?? "none",
      position: Number((end / scored.log.lines).toFixed(2)),
      ...(scored.build && { ends_failed_step: endsStep }),
      ...(first && last && { first_time: first, last_time: last }),
      ...(candidate?.novelty && { against_baseline: candidate.novelty }),
      ...(candidate?.lost && { share_of_usual_lines_gone: Number(candidate.lost.toFixed(2)) }),
      ...(candidate?.missedStep && { requests_missing_a_step: candidate.missedStep.missed }),
      ...(candidate?.consequence && { follows_failure_elsewhere: true }),
    },
    ...(note && { note }),
    ...((scored.build ? endsStep || (certain && score >= 0.6) : certain) && { strong: true }),
    ...(first && { time: first }),
    ...(traces.length > 0 && { traces: traces.slice(0, MAX_TRACES) }),
  };
}

/** The cause as the first slice shows it. Where a line of the file may hold other records too, it is read again. */
export async function likelyCauseOf(
  slices: Slice[],
  { cause }: Selection,
  signal?: AbortSignal,
): Promise<LikelyCause | null> {
  const window = slices[0]?.windows[0];
  if (!cause || !window) return null;
  const { log, line } = cause;
  const quoted =
    log.format || log.numbering.shared.length > 0
      ? await quote(log, line, signal)
      : { file: window.file, line, text: lineAt(window, line) ?? "" };
  return { ...quoted, text: quoted.text.trim() };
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
    const best = left[0] ? `; the best is at line ${fileLine(log, left[0].line)}` : "";
    const reason = `${plural(lines, "suspect line")} of ${kinds} ranked too low for the budget${best}`;
    return [{ file: log.source.file, reason }];
  });
}

function holds({ scored, start, end }: Choice, { log, line }: LogPlace): boolean {
  return scored.log === log && line >= start && line <= end;
}

function repeats({ problem, alike, log, line }: Candidate, first?: string, last?: string): string | undefined {
  const count = problem.count + alike;
  if (count < 2) return undefined;
  const span = first && first !== last ? `, first at ${first} and last at ${last}` : "";
  return `Lines like line ${fileLine(log, line)} occur ${alike > 0 ? "at least " : ""}${count} times${span}.`;
}

function comparison({ novelty, lost, missedStep, log, line: number }: Candidate): string | undefined {
  const line = fileLine(log, number);
  if (missedStep) return missedStepNote(missedStep);
  if (lost) return `This log has stopped printing messages that made up ${Math.round(lost * 100)}% of it when healthy.`;
  if (novelty === "variant") return `The healthy baseline has lines that differ from line ${line} in a word or two.`;
  if (novelty === "new") return `The healthy baseline has nothing like line ${line}.`;
  if (novelty === "more frequent") return `Lines like line ${line} are far more frequent than in the healthy baseline.`;
  return novelty && `The healthy baseline has lines like line ${line} too.`;
}

function missedStepNote({ place, usual, missed, expected }: MissedStep): string {
  const step = `the baseline's ${usual.log.source.file}:${fileLine(usual.log, usual.line)}`;
  return `${missed} of ${expected} requests miss a step that healthy ones always take (${step}), and log no error. They go wrong in ${place.log.source.file}.`;
}

/** A cause that is no error needs a reason beside it. */
export function causeNotes({ cause, candidates }: Selection): string[] {
  const step = candidates.find(({ log, line, missedStep }) => missedStep && log === cause?.log && line === cause.line);
  return step?.missedStep ? [missedStepNote(step.missedStep)] : [];
}
