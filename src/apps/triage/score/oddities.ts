// A service can break without a word of failure: it prints something that it never does, or it stops printing.
import { plural } from "../../../contract/text.js";
import { isWithin } from "../parse/period.js";
import type { LogRecord } from "../parse/record.js";
import { templateOf } from "../parse/template.js";
import { fileLine, visitRecords } from "../read/read.js";
import type { Log } from "./log.js";
import type { Problems } from "./problems.js";
import { HARMLESS, LOOK_ALIKES, ORDERLY, UNEASE } from "./wording.js";

/** This decodes every record, so it looks only at the end of a long log, and at less of each when there are many. */
const MAX_RECORDS_OF_ONE = 20_000;
const MAX_RECORDS = 100_000;
/** It takes this many records to show what is routine. */
const MIN_RECORDS = 30;
/** What a service prints as it starts is not yet routine. */
const START_RECORDS = 10;

interface Seen {
  number: number;
  template: string;
  record: Pick<LogRecord, "text" | "level" | "timeMs" | "stamped">;
}

interface Oddity {
  seen: Seen;
  weight: number;
  remark: string;
}

/** Adds the rare lines and the long silences of services' logs to the problems. */
export async function addOddities(logs: readonly Log[], problems: Problems, signal?: AbortSignal): Promise<void> {
  const services = logs.filter((log) => log.marks.length === 0 && log.lines >= MIN_RECORDS);
  const share = Math.min(MAX_RECORDS_OF_ONE, Math.ceil(MAX_RECORDS / services.length));
  const troubled = new Set(problems.all().map(({ family }) => family));
  for (const log of services) {
    const seen = await lastRecords(log, share, signal);
    if (seen.length < MIN_RECORDS) continue;
    for (const { seen: odd, weight, remark } of [
      ...silences(seen, log),
      ...(troubled.has(log.family) ? [] : rareLines(seen)),
    ]) {
      const place = { log, line: odd.number };
      const { timeMs } = odd.record;
      log.remarks.set(odd.number, remark);
      const template = `${odd.template} ${odd.number}`;
      problems.add({
        family: log.family,
        template,
        weight,
        count: 1,
        first: place,
        last: { ...place },
        timeMs,
        lastLogMs: timeMs,
      });
    }
  }
}

async function lastRecords(log: Log, count: number, signal?: AbortSignal): Promise<Seen[]> {
  const seen: Seen[] = [];
  const range = { start_line: Math.max(1, log.lines - count + 1), end_line: log.lines };
  let latestMs: number | undefined;
  await visitRecords(
    log,
    [range],
    (number, { text, level, timeMs, stamped }) => {
      latestMs = timeMs ?? latestMs;
      if (text === "" || !isWithin(log.period, latestMs)) return;
      seen.push({ number, template: templateOf(text), record: { text: text.slice(0, 300), level, timeMs, stamped } });
    },
    signal,
  );
  return seen;
}

const MIN_SILENCE_MS = 60_000;
/** A silence is this many times as long as any of the log's usual gaps. */
const SILENCE_FACTOR = 20;
const MAX_SILENCES = 2;

/** A log that often pauses, as one of a nightly job or a quiet site does, has no silence. */
function silences(all: readonly Seen[], log: Log): Oddity[] {
  const timed = all
    .flatMap((seen) => (seen.record.timeMs === undefined ? [] : { seen, timeMs: seen.record.timeMs }))
    .map((item, position) => ({ ...item, position }))
    .sort((a, b) => a.timeMs - b.timeMs);
  const gaps = timed.slice(1).map((next, index) => {
    const previous = timed[index] ?? next;
    // A gap between two parts of the file, or before the log was steady, is no silence.
    const isBreak = index >= START_RECORDS && Math.abs(next.position - previous.position) === 1;
    return { before: previous.seen, after: next.seen, ms: next.timeMs - previous.timeMs, isBreak };
  });
  const longest = gaps.filter(({ ms }) => ms > 0).sort((a, b) => b.ms - a.ms);
  if (longest.length < MIN_RECORDS / 2) return [];
  const usualMs = longest[MAX_SILENCES]?.ms ?? 0;
  return longest
    .slice(0, MAX_SILENCES)
    .filter(({ ms, isBreak }) => isBreak && ms >= Math.max(MIN_SILENCE_MS, SILENCE_FACTOR * usualMs))
    .filter(({ before }) => !STOPPED.test(before.record.text))
    .map(({ before, after, ms }) => ({
      seen: before,
      weight: 0.5,
      remark:
        `After line ${fileLine(log, before.number)} the log is silent for ${duration(ms)}, until line ` +
        `${fileLine(log, after.number)}. Its usual gaps are at most ${duration(usualMs)}.`,
    }));
}

/** A program that says it is done owes no more lines. */
const STOPPED = /\b(?:shut(?:ting)? ?down|stopped|exiting|sleeping|suspend(?:ed|ing)?|next run)\b/i;

function duration(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  if (seconds < 120) return plural(seconds, "second");
  return seconds < 7200 ? plural(Math.round(seconds / 60), "minute") : plural(Math.round(seconds / 3600), "hour");
}

const MAX_RARE_LINES = 3;
const ROUTINE_SHARE = 0.95;

function rareLines(all: readonly Seen[]): Oddity[] {
  const counts = new Map<string, number>();
  for (const { template } of all) counts.set(template, (counts.get(template) ?? 0) + 1);
  const running = all.slice(START_RECORDS);
  const routine = running.filter(({ template }) => (counts.get(template) ?? 0) >= 4).length;
  if (routine < Math.min(running.length - 2, running.length * ROUTINE_SHARE)) return [];
  const usually = (has: (record: Seen["record"]) => unknown): boolean =>
    all.filter(({ record }) => has(record)).length > all.length * 0.8;
  const [usuallyStamped, usuallyLevelled] = [usually(({ stamped }) => stamped), usually(({ level }) => level)];
  const isOdd = ({ text, level, stamped }: Seen["record"]): boolean => {
    // What an export says around its records is like none of them.
    if (/^[\s,{}\]]/.test(text) || HARMLESS.test(text)) return false;
    // A line that the program's own logger wrote is believed, unless its words give cause for unease.
    const isForeign = (usuallyStamped && !stamped) || (usuallyLevelled && !level);
    return (isForeign || UNEASE.test(text.replace(LOOK_ALIKES, "_"))) && !ORDERLY.test(text);
  };
  return running
    .filter(({ template, record }) => template !== "" && (counts.get(template) ?? 0) <= 2 && isOdd(record))
    .slice(-MAX_RARE_LINES)
    .map((seen) => ({ seen, weight: 0.3, remark: "This log is routine, but for a line that is like no other in it." }));
}
