// What a reader must know of how the logs were read, so that "nothing found" can be judged.
import { groupBy } from "../../../contract/groups.js";
import type { Input } from "../../../contract/slice.js";
import { plural } from "../../../contract/text.js";
import { type Period, ZONE_DOUBT_HOURS } from "../parse/period.js";
import { iso } from "../parse/time.js";
import { fileLine } from "../read/read.js";
import type { Log } from "../score/log.js";

const MAX_DESCRIBED_FILES = 50;
const MAX_NAMED_FILES = 3;

export function inputOf(log: Log): Input {
  const { file, path, member, bytes } = log.source;
  const [first_time, last_time] = log.span?.map(iso) ?? [];
  return {
    file,
    ...(path !== undefined && { path }),
    ...(member !== undefined && { member }),
    lines: fileLine(log, log.lines),
    bytes,
    format: log.readAs,
    reader: 2,
    records: recordsIn(log),
    ...(log.span && { first_time, last_time }),
  };
}

function recordsIn({ format, numbering, lines }: Log): number {
  return format ? numbering.filled : lines;
}

/** For each file, its format, how many records it had, and over what time. */
export function allClearNotes(logs: readonly Log[]): string[] {
  if (logs.every((log) => log.lines === 0)) return ["The logs are empty."];
  const notes = logs.slice(0, MAX_DESCRIBED_FILES).map((log) => {
    const when = log.span ? `from ${iso(log.span[0])} to ${iso(log.span[1])}` : "with no dates";
    return `${log.source.file} was read as ${log.readAs}: ${plural(recordsIn(log), "record")}, ${when}.`;
  });
  const more = logs.length - notes.length;
  return more > 0 ? [...notes, `With --json, "inputs" says the same of ${plural(more, "more file")}.`] : notes;
}

/** Each guess at a date or a zone that could change the order of events, or what the period holds. */
export function timeNotes(logs: readonly Log[], period: Period | undefined): string[] {
  const undated = period ? logs.filter((log) => log.lines > 0 && !log.span) : [];
  return [
    ...undated.map(({ source }) => `No dates were found in ${source.file}, so --since and --until did not narrow it.`),
    ...sharedNotes(logs, (log) => dateNote(log, period)),
    ...sharedNotes(logs, (log) => zoneNote(log, logs, period)),
  ];
}

export function periodNote({ sinceMs, untilMs }: Period): string {
  const bound = (word: string, ms: number): string => (Number.isFinite(ms) ? ` ${word} ${iso(ms)}` : "");
  return `Only lines${bound("from", sinceMs)}${bound("until", untilMs)} were looked at, if there are any.`;
}

const ORDERS = { mdy: "month first", dmy: "day first", ymd: "year first" };

function dateNote({ guessedDate, dialect, period: own }: Log, period: Period | undefined): string | undefined {
  if (!guessedDate) return undefined;
  const kept = period && !own ? " So that no line is lost on a guess, --since and --until did not narrow it." : "";
  return `the date ${guessedDate} can be read in more than one way, and was read ${ORDERS[dialect.calendar.order]}.${kept}`;
}

function zoneNote(log: Log, logs: readonly Log[], period: Period | undefined): string | undefined {
  const { guessedZone, span } = log;
  if (guessedZone === undefined || !span) return undefined;
  const guess = guessedZone
    ? `several time zones are called ${guessedZone}, and the commonest was taken`
    : "times name no zone, and were taken as UTC";
  const remedy = "Name the zone with --timezone.";
  if (period && !period.zoneless) {
    return `${guess}. So that no line is lost on a guess, those up to ${ZONE_DOUBT_HOURS} hours outside the period were read too. ${remedy}`;
  }
  const zoned = logs.flatMap((other) => (other.guessedZone === undefined && other.span ? [other.span] : []));
  if (zoned.length === 0) return guessedZone ? `${guess}. ${remedy}` : undefined;
  const overlaps = zoned.some(([firstMs, lastMs]) => firstMs <= span[1] && lastMs >= span[0]);
  if (overlaps && !guessedZone) return undefined;
  return `${guess}. ${overlaps ? "" : "They do not overlap with the logs that name a zone, so the order of events may be wrong. "}${remedy}`;
}

/** One note for all the logs of which the same is said. */
function sharedNotes(logs: readonly Log[], noteOf: (log: Log) => string | undefined): string[] {
  return [...groupBy(logs, noteOf)].flatMap(([note, alike]) => {
    if (!note) return [];
    const names = alike.map(({ source }) => source.file);
    const more = names.length - MAX_NAMED_FILES;
    return `In ${names.slice(0, MAX_NAMED_FILES).join(", ")}${more > 0 ? ` and ${more} more` : ""}, ${note}`;
  });
}
