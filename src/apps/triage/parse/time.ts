import { DAY_MS } from "../../../contract/age.js";
import { fixedOffsetMs, type Zone } from "./zone.js";

/** Where the day, the month and the year stand in a date such as 03/09/26. */
export type DateOrder = "mdy" | "dmy" | "ymd";

/** What fills in the parts that a written time leaves open. */
export interface Calendar {
  /** A time without a year gets the year that puts it nearest to this. */
  nearMs: number;
  order: DateOrder;
  /** Of times that name none. Without it, they are taken as UTC. */
  zone?: Zone;
}

export interface Time {
  /** Since 1970. */
  ms: number;
  /** The same, whatever `Calendar.zone` is. */
  writtenMs: number;
  /** The zone was guessed: `""` if none is written, and else a name with several meanings. */
  guessedZone?: string;
}

const MONTHS = "janfebmaraprmayjunjulaugsepoctnovdec";
const MONTH = "(?<month>Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t?ember|t|ober)?";
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d{1,9})|:(?<milli>\d{3})\b)?)?`;
const ZONE = String.raw`(?:\s?(?<half>[AaPp][Mm])\b)?(?: ?(?<zone>(?:UTC|GMT)[+-]\d\d?(?::?\d\d)?|[+-]\d\d(?::?\d\d)?|Z|[A-Z]{3,4})\b)?`;

/** The spellings of a time, each with an example that means 9 March 2026, 14:10:50 UTC. */
export const TIME_FORMS: readonly { pattern: RegExp; example: string }[] = [
  [
    String.raw`(?<year>\d{4})[-/.年](?<month>\d\d?)[-/.月](?<day>\d\d?)日?(?:[T _,;\t-]|, | @ | - )${CLOCK}${ZONE}`,
    "2026-03-09T15:10:50+01:00",
  ],
  [
    String.raw`(?<!\d)(?<day>\d\d?)[-/ ]${MONTH}[-/ ](?<year>\d{4}|\d\d)[: ]${CLOCK}${ZONE}`,
    "[09/Mar/2026:09:10:50 -0500]",
  ],
  [
    String.raw`${MONTH} {1,2}(?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4}),? (?:@ |at )?${CLOCK}${ZONE}`,
    "Mar 9, 2026 2:10:50 PM",
  ],
  [
    String.raw`${MONTH} {1,2}(?<day>\d\d?) ${CLOCK}(?: (?<zone>[A-Z]{3,4}|[+-]\d{4})(?= 20))?(?: (?<year>20\d\d)\b)?`,
    "Mar  9 14:10:50",
  ],
  [String.raw`^[IWEF](?<year>\d{4})?(?<month>[01]\d)(?<day>[0-3]\d) ${CLOCK}`, "I0309 14:10:50.000000"],
  [
    String.raw`(?<![\d./-])(?<a>\d\d?)(?<mark>[-/.])(?<b>\d\d?)[-/.](?<c>\d{4}|\d\d)(?:[ ,;\t:-]|, | - | {2})${CLOCK}${ZONE}`,
    "03/09/26 14:10:50",
  ],
  [String.raw`(?<year>\d{4})[- ]${MONTH}[- ](?<day>\d\d?) ${CLOCK}${ZONE}`, "2026-Mar-09 14:10:50"],
  [
    String.raw`^\[?(?<year>20\d\d)(?<month>[01]\d)(?<day>[0-3]\d)[T _-](?<hour>\d\d):?(?<minute>\d\d):?(?<second>\d\d)(?:[.,:](?<fraction>\d{1,9}))?${ZONE}`,
    "20260309T141050Z",
  ],
  [String.raw`^\[?(?<month>[01]\d)-(?<day>[0-3]\d) ${CLOCK}`, "03-09 14:10:50.000"],
].map(([source = "", example = ""]) => ({ pattern: new RegExp(source), example }));

/** What stands before a date that a message only speaks of: another clock, a sentence, or the name of another field. */
const MENTIONED =
  /\d\d:\d\d:\d\d|(?:\b(?:at|on|since|until|from|to|before|after|by|of|is|was|for)|\b[a-z]+ [a-z]+) ["'(]?$|[a-z](?<!\b(?:t|ts|time|[Tt]imestamp|[Dd]ate|datetime|Time))"?(?:=|: ?)["']?$/;

/** The time that a line gives itself, near its start. */
export function timeIn(line: string, calendar: Calendar): Time | undefined {
  const head = line.slice(0, 120);
  const epoch = /^(?:\[|ts=|time=)?(1\d{9}(?:\d{3}){0,3}(?:\.\d+)?)\b|^\/Date\((1\d{12})/.exec(head);
  if (epoch) return epochTime(Number(epoch[1] ?? epoch[2]));
  const tai = /^@40000000([0-9a-f]{8})([0-9a-f]{8})/.exec(head);
  if (tai) return epochTime((Number(`0x${tai[1]}`) - 10) * 1000 + Number(`0x${tai[2]}`) / 1e6);
  if (!/\d:\d\d|^\[?20\d{6}/.test(head)) return undefined;
  let first: RegExpExecArray | undefined;
  for (const { pattern } of TIME_FORMS) {
    const match = pattern.exec(head);
    if (match && match.index < (first?.index ?? head.length)) first = match;
    if (first && first.index < 8) break;
  }
  if (!first?.groups || (first.index > 1 && MENTIONED.test(head.slice(0, first.index)))) return undefined;
  return fromParts(first.groups, calendar);
}

/** Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size. */
export function epochTime(value: number): Time | undefined {
  const scaled = [value * 1e3, value, value / 1e3, value / 1e6].find((ms) => ms > 3e11 && ms < 8e12);
  if (scaled === undefined) return undefined;
  // A count of nanoseconds is too long for a number, and can come out just below its millisecond.
  const ms = Math.floor(scaled + 0.001);
  return { ms, writtenMs: ms };
}

export function iso(timeMs: number): string {
  return new Date(timeMs).toISOString();
}

type Parts = Record<string, string | undefined>;

function fromParts(parts: Parts, calendar: Calendar): Time | undefined {
  const { year, month, day } = parts.a ? inOrder(parts, calendar.order) : parts;
  const monthIndex = Number(month) ? Number(month) - 1 : MONTHS.indexOf(month?.toLowerCase() ?? "") / 3;
  const hour = parts.half ? (Number(parts.hour) % 12) + (/p/i.test(parts.half) ? 12 : 0) : Number(parts.hour);
  if (monthIndex < 0 || monthIndex > 11 || Number(day) > 31 || hour > 24) return undefined;
  const ms = Number((parts.fraction ?? parts.milli ?? "").padEnd(3, "0").slice(0, 3));
  const inYear = (fullYear: number): number =>
    Date.UTC(fullYear, monthIndex, Number(day), hour, Number(parts.minute), Number(parts.second ?? 0), ms);
  const nearYear = new Date(calendar.nearMs).getUTCFullYear();
  const clockMs = inYear(
    year
      ? Number(year.padStart(4, "20"))
      : nearYear + Math.round((calendar.nearMs - inYear(nearYear)) / (365.25 * DAY_MS)),
  );
  const named = fixedOffsetMs(parts.zone ?? "");
  const writtenMs = clockMs - (named?.ms ?? 0);
  if (named && !named.ambiguous) return { ms: writtenMs, writtenMs };
  if (calendar.zone) return { ms: clockMs - calendar.zone.offsetMs(clockMs), writtenMs };
  return { ms: writtenMs, writtenMs, guessedZone: named ? parts.zone : "" };
}

/** The date itself may rule the order out. One with dots is European, and so has the day first. */
function inOrder({ a, b, c, mark }: Parts, order: DateOrder): Parts {
  if (order === "ymd" && c?.length === 2) return { year: a, month: b, day: c };
  const dayFirst = Number(b) <= 12 && (Number(a) > 12 || mark === "." || order === "dmy");
  return dayFirst ? { day: a, month: b, year: c } : { month: a, day: b, year: c };
}
