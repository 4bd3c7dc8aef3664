const MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec";
const MONTH = "(?<month>Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)";
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d):(?<second>\d\d)(?:[.,](?<fraction>\d{1,9}))?`;
const ZONE = String.raw`(?: ?(?<half>[AP]M))?(?: ?(?<zone>[+-]\d\d(?::?\d\d)?|[A-Z]{3,4})\b)?`;

const FORMS = [
  String.raw`(?<year>\d{4})[-/.](?<month>\d\d)[-/.](?<day>\d\d)(?:[T _,;]|, | @ )${CLOCK}${ZONE}`,
  String.raw`(?<day>\d\d?)[-/ ]${MONTH}[-/ ](?<year>\d{4})[: ]${CLOCK}${ZONE}`,
  String.raw`${MONTH} {1,2}(?<day>\d\d?),? (?<year>\d{4}),? (?:@ )?${CLOCK}${ZONE}`,
  String.raw`${MONTH} {1,2}(?<day>\d\d?) ${CLOCK}(?: (?<zone>[A-Z]{3,4})(?= 20))?(?: (?<year>20\d\d)\b)?`,
  String.raw`^[IWEF](?<year>\d{4})?(?<month>[01]\d)(?<day>[0-3]\d) ${CLOCK}`,
  String.raw`^(?<year>\d\d)/(?<month>[01]\d)/(?<day>[0-3]\d) ${CLOCK}`,
].map((form) => new RegExp(form));

/** Hours east of UTC, for the abbreviations that have one common meaning. */
const ZONES: Record<string, number> = {
  ...{ CET: 1, CEST: 2, EET: 2, EEST: 3, BST: 1, MSK: 3, JST: 9, KST: 9, AEST: 10, AEDT: 11 },
  ...{ EST: -5, EDT: -4, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7 },
};

/**
 * The time near the start of a line, in milliseconds since 1970. A time without a zone is taken as UTC, and one without
 * a year gets the year that puts it nearest to `nearMs`.
 */
export function timeIn(line: string, nearMs: number): number | undefined {
  const head = line.slice(0, 120);
  const epoch = /^\[?(1\d{9}(?:\d{3}){0,3}(?:\.\d+)?)\b/.exec(head)?.[1];
  if (epoch) return epochMs(Number(epoch));
  const tai = /^@40000000([0-9a-f]{8})([0-9a-f]{8})/.exec(head);
  if (tai) return (Number(`0x${tai[1]}`) - 10) * 1000 + Math.floor(Number(`0x${tai[2]}`) / 1e6);
  if (!/\d:\d\d:\d\d/.test(head)) return undefined;
  let first: RegExpExecArray | undefined;
  for (const form of FORMS) {
    const match = form.exec(head);
    if (match && match.index < (first?.index ?? head.length)) first = match;
    if (first && first.index < 8) break;
  }
  return first?.groups && fromParts(first.groups, nearMs);
}

/** Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size. */
export function epochMs(value: number): number | undefined {
  const ms = [value * 1e3, value, value / 1e3, value / 1e6].find((scaled) => scaled > 3e11 && scaled < 8e12);
  return ms === undefined ? undefined : Math.floor(ms);
}

function fromParts(parts: Record<string, string | undefined>, nearMs: number): number | undefined {
  const month = Number(parts.month) || MONTHS.indexOf(parts.month ?? "") / 3 + 1;
  const hour = parts.half ? (Number(parts.hour) % 12) + (parts.half === "PM" ? 12 : 0) : Number(parts.hour);
  if (month < 1 || month > 12 || Number(parts.day) > 31 || hour > 24) return undefined;
  const ms = Number((parts.fraction ?? "").padEnd(3, "0").slice(0, 3));
  const minute = Number(parts.minute) - zoneMinutes(parts.zone ?? "");
  const inYear = (year: number): number =>
    Date.UTC(year, month - 1, Number(parts.day), hour, minute, Number(parts.second), ms);
  if (parts.year) return inYear(Number(parts.year.padStart(4, "20")));
  const year = new Date(nearMs).getUTCFullYear();
  return inYear(year + Math.round((nearMs - inYear(year)) / (365.25 * 86_400_000)));
}

function zoneMinutes(zone: string): number {
  const [, sign, hours, minutes = "0"] = /^([+-])(\d\d):?(\d\d)?$/.exec(zone) ?? [];
  return sign ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) : (ZONES[zone] ?? 0) * 60;
}
