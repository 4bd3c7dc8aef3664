import type { Slice, Unread, Window } from "../../contract/slice.js";
import { CERTAIN, SIGNAL } from "./judge.js";
import type { Lead } from "./leads.js";
import type { Level } from "./level.js";
import type { Pick } from "./pick.js";
import type { Place } from "./problems.js";
import type { Log } from "./scan.js";
import type { Selection } from "./select.js";

const WORST_FIRST: Level[] = ["fatal", "error", "warning", "info"];
const MAX_TRACES = 8;

export function describe(pick: Selection["picks"][number], window: Window, { leads, surveys }: Selection): Slice {
  const { field, start, end, score } = pick;
  const lines = [...field.lines].filter(([line]) => line >= start && line <= end).map(([, sighting]) => sighting);
  const signals = lines.filter((line) => line.weight >= SIGNAL);
  const held = leads.filter((lead) => holds(pick, lead));
  const lead = held.toSorted((a, b) => b.score - a.score)[0];
  const timeAt = ({ log, line }: Place): number | undefined => surveys.get(log)?.get(line)?.timeMs;
  const times = lead ? [lead.problem.first, lead.problem.last].map(timeAt) : [];
  const known = (times.some(Boolean) ? times : signals.map((line) => line.timeMs)).filter((time) => time !== undefined);
  const [first, last] = known.length > 0 ? [Math.min(...known), Math.max(...known)].map(iso) : [];
  // An id is passed on only if redaction left it in the window.
  const traces = [...new Set(signals.flatMap((line) => line.trace ?? []))].filter((id) => window.text.includes(id));
  const endsStep = field.log.marks.some(({ kind, line }) => kind === "failed" && line >= start && line <= end);
  const certain = held.some(
    ({ problem, novelty }) => problem.weight >= CERTAIN && novelty !== "known" && novelty !== "variant",
  );
  const allShown = lead?.alike === 0 && holds(pick, lead.problem.first) && holds(pick, lead.problem.last);
  const note = [lead && !allShown && repeats(lead, first, last), lead && comparison(lead)].filter(Boolean).join(" ");
  return {
    windows: [window],
    facts: {
      score: Number(score.toFixed(2)),
      signals: signals.length,
      repeats: lead ? lead.problem.count + lead.alike : 1,
      level: WORST_FIRST.find((level) => lines.some((line) => line.level === level)) ?? "none",
      position: Number((end / field.log.lines).toFixed(2)),
      ...(field.build && { ends_failed_step: endsStep }),
      ...(first && last && { first_time: first, last_time: last }),
      ...(lead?.novelty && { against_baseline: lead.novelty }),
      ...(lead?.lost && { share_of_usual_lines_gone: Number(lead.lost.toFixed(2)) }),
      ...(lead?.consequence && { follows_failure_elsewhere: true }),
    },
    ...(note && { note }),
    ...((field.build ? endsStep || (certain && score >= 0.6) : certain) && { strong: true }),
    ...(first && { time: first }),
    ...(traces.length > 0 && { traces: traces.slice(0, MAX_TRACES) }),
  };
}

/** For each log, how many of its problems no window shows. */
export function leftOver(logs: readonly Log[], { leads, picks }: Selection): Unread[] {
  const missed = new Map<Log, Lead[]>(logs.map((log) => [log, []]));
  for (const lead of leads) {
    const { weight, first, last } = lead.problem;
    if (weight > 0 && !picks.some((pick) => holds(pick, first) || holds(pick, last))) missed.get(lead.log)?.push(lead);
  }
  return [...missed].flatMap(([log, left]) => {
    const lines = left.reduce((sum, lead) => sum + lead.problem.count + lead.alike, log.dropped);
    if (lines === 0) return [];
    const kinds = log.dropped > 0 || left.length === 0 ? "many kinds" : counted(left.length, "kind");
    const best = left[0] ? `; the best is at line ${left[0].line}` : "";
    const reason = `${counted(lines, "suspect line")} of ${kinds} ranked too low for the budget${best}`;
    return [{ file: log.source.file, reason }];
  });
}

function holds({ field, start, end }: Pick, { log, line }: Place): boolean {
  return field.log === log && line >= start && line <= end;
}

function repeats({ problem, alike, line }: Lead, first?: string, last?: string): string | undefined {
  const count = problem.count + alike;
  if (count < 2) return undefined;
  const span = first && first !== last ? `, first at ${first} and last at ${last}` : "";
  return `Lines like line ${line} occur ${alike > 0 ? "at least " : ""}${count} times${span}.`;
}

function comparison({ novelty, lost, line }: Lead): string | undefined {
  if (lost) return `This log has stopped printing messages that made up ${Math.round(lost * 100)}% of it when healthy.`;
  if (novelty === "variant") return `The healthy baseline has lines that differ from line ${line} in a word or two.`;
  if (novelty === "new") return `The healthy baseline has nothing like line ${line}.`;
  if (novelty === "more frequent") return `Lines like line ${line} are far more frequent than in the healthy baseline.`;
  return novelty && `The healthy baseline has lines like line ${line} too.`;
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function iso(timeMs: number): string {
  return new Date(timeMs).toISOString();
}
