export const DAY_MS = 86_400_000;

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS };

/** An age such as `15m` or `30d`, in milliseconds. Undefined for any other text. */
export function ageMs(text: string): number | undefined {
  const [, count, unit = ""] = /^(\d+)([a-z])$/.exec(text) ?? [];
  return UNIT_MS[unit] && Number(count) * UNIT_MS[unit];
}
