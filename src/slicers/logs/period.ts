import { ageMs, DAY_MS } from "../../contract/age.js";
import { PortholeError } from "../../contract/errors.js";
import { timeIn } from "./time.js";

/** Both ends count as inside. */
export interface Period {
  sinceMs: number;
  untilMs: number;
}

export function periodOf({ since, until }: { since?: string; until?: string }, nowMs: number): Period | undefined {
  if (since === undefined && until === undefined) return undefined;
  const sinceMs = since === undefined ? -Infinity : boundOf("since", since, "00:00:00", nowMs);
  const untilMs = until === undefined ? Infinity : boundOf("until", until, "23:59:59.999", nowMs);
  if (sinceMs > untilMs)
    throw new PortholeError("usage", `The period ends (${until}) before it starts (${since}).`, "Swap the two times.");
  return { sinceMs, untilMs };
}

/** A line whose time is unknown is kept. */
export function isWithin(period: Period | undefined, timeMs: number | undefined): boolean {
  return !period || timeMs === undefined || (timeMs >= period.sinceMs && timeMs <= period.untilMs);
}

/** The moment that times without a year are taken to be near: the period, or else the year before the last write. */
export function yearHintMs(period: Period | undefined, modifiedMs: number): number {
  return [period?.sinceMs, period?.untilMs].find(Number.isFinite) ?? modifiedMs - 180 * DAY_MS;
}

function boundOf(side: "since" | "until", value: string, clockOfDate: string, nowMs: number): number {
  const age = ageMs(value);
  if (age !== undefined) return nowMs - age;
  const full = value
    .replace(/^\d{4}-\d\d-\d\d$/, `$&T${clockOfDate}`)
    .replace(/^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d)(?!:)/, "$1:00");
  const timeMs = timeIn(full, nowMs);
  if (timeMs !== undefined) return timeMs;
  throw new PortholeError(
    "usage",
    `Cannot read logs ${side} "${value}": that is not a time.`,
    "Give a date and time such as 2026-01-31T09:30:00Z, a date, or an age such as 15m, 2h or 7d.",
  );
}
