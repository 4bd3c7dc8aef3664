import { ageMs, DAY_MS } from "../../../contract/age.js";
import { PortholeError } from "../../../contract/errors.js";
import { type Calendar, type Time, timeIn } from "./time.js";
import type { Zone } from "./zone.js";

/** Both ends count as inside. */
export interface Period {
  sinceMs: number;
  untilMs: number;
  /** The ends name no zone, so they are on the same clock as a log that names none. */
  zoneless?: boolean;
}

export function periodOf(ends: { since?: string; until?: string }, nowMs: number, zone?: Zone): Period | undefined {
  if (ends.since === undefined && ends.until === undefined) return undefined;
  const calendar: Calendar = { nearMs: nowMs, order: "mdy", zone };
  const since = ends.since === undefined ? undefined : endOf("since", ends.since, "00:00:00", calendar);
  const until = ends.until === undefined ? undefined : endOf("until", ends.until, "23:59:59.999", calendar);
  const [sinceMs, untilMs] = [since?.ms ?? -Infinity, until?.ms ?? Infinity];
  if (sinceMs > untilMs) {
    const message = `The period ends (${ends.until}) before it starts (${ends.since}).`;
    throw new PortholeError("usage", message, "Swap the two times.");
  }
  return { sinceMs, untilMs, zoneless: [since, until].every((end) => !end || end.guessedZone === "") };
}

/** A line whose time is unknown is kept. */
export function isWithin(period: Period | undefined, timeMs: number | undefined): boolean {
  return !period || timeMs === undefined || (timeMs >= period.sinceMs && timeMs <= period.untilMs);
}

/** No two readings of a clock whose zone was guessed are further apart than this. */
export const ZONE_DOUBT_HOURS = 14;

/** The times that could be in the period, if their zone is not the one that was guessed. */
export function inAnyZone({ sinceMs, untilMs }: Period): Period {
  const doubtMs = ZONE_DOUBT_HOURS * 3_600_000;
  return { sinceMs: sinceMs - doubtMs, untilMs: untilMs + doubtMs };
}

/** The moment that times without a year are taken to be near: the period, or else the year before the last write. */
export function yearHintMs(period: Period | undefined, modifiedMs: number): number {
  return [period?.sinceMs, period?.untilMs].find(Number.isFinite) ?? modifiedMs - 180 * DAY_MS;
}

function endOf(
  side: "since" | "until",
  value: string,
  clockOfDate: string,
  calendar: Calendar,
): Omit<Time, "writtenMs"> {
  const age = ageMs(value);
  if (age !== undefined) return { ms: calendar.nearMs - age };
  const full = value.replace(/^\d{4}-\d\d-\d\d$/, `$&T${clockOfDate}`);
  const time = timeIn(full, calendar);
  // 03/09/2026 is another day in Europe than in America.
  if (time && time.ms === timeIn(full, { ...calendar, order: "dmy" })?.ms) return time;
  throw new PortholeError(
    "usage",
    `Cannot read logs ${side} "${value}": ${time ? "its day and month could be either way round" : "that is not a time"}.`,
    "Give a date and time such as 2026-01-31T09:30:00Z, a date, or an age such as 15m, 2h or 7d.",
  );
}
