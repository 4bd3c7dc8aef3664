// Looks at the start of a log, to learn how it is written.
import { DAY_MS } from "../../../contract/age.js";
import { inAnyZone, type Period, yearHintMs } from "../parse/period.js";
import { PREFIXES } from "../parse/prefixes.js";
import { type Dialect, recordOf } from "../parse/record.js";
import { visible } from "../parse/terminal.js";
import { type DateOrder, timeIn } from "../parse/time.js";
import type { Zone } from "../parse/zone.js";
import { carriageReturns } from "./formats/carriage-returns.js";
import { fieldLists } from "./formats/field-lists.js";
import type { Recogniser } from "./formats/format.js";
import { json } from "./formats/json.js";
import { table } from "./formats/table.js";
import { xml } from "./formats/xml.js";
import { Numbering } from "./numbering.js";
import type { OpenLog } from "./read.js";
import type { Source } from "./source.js";
import { textStream } from "./stream.js";

export interface OpenOptions {
  period?: Period;
  /** The zone of times that name none. */
  zone?: Zone;
}

/** What the start of a log showed. */
export interface Traits {
  /** How it is read, in words. */
  readAs: string;
  /** The run's period, made wider or dropped where the log's times are a guess. */
  period?: Period;
  /** `""` if its times name no zone, and else a name with several meanings. */
  guessedZone?: string;
  /** A date whose day, month and year could be in another order. */
  guessedDate?: string;
}

const RECOGNISERS: Recogniser[] = [json, xml, fieldLists, carriageReturns, table];
const HEAD_BYTES = 64 * 1024;
const SAMPLE_LINES = 40;

export async function openLog(source: Source, { period, zone }: OpenOptions): Promise<OpenLog & Traits> {
  const head = await headOf(source);
  const format = RECOGNISERS.reduce<OpenLog["format"]>((found, recognise) => found ?? recognise(head), undefined);
  const rows = format ? await firstRows(format.rows(source)).catch(() => []) : head.split("\n", 2 * SAMPLE_LINES);
  const sample = rows.filter((row) => row.trim() !== "").slice(0, SAMPLE_LINES);
  const lines = sample.map(visible);
  const usual = PREFIXES.find(({ pattern }) => 2 * lines.filter((line) => pattern.test(line)).length > lines.length);
  const nearMs = yearHintMs(period, source.modifiedMs);
  const { order, guessedDate } = dateOrderOf(head, source.modifiedMs, period && nearMs);
  const prefixes = PREFIXES.filter((prefix) => prefix === usual || !prefix.onlyIfUsual);
  const dialect: Dialect = { calendar: { nearMs, order, zone }, prefixes };
  const timed = sample.map((raw) => recordOf(raw, dialect)).filter(({ timeMs }) => timeMs !== undefined);
  const guessed = timed.filter(({ guessedZone }) => guessedZone !== undefined);
  const guessedZone = 2 * guessed.length > timed.length ? guessed[0]?.guessedZone : undefined;
  const isJson = 2 * lines.filter((line) => /\{\s*".*\}/.test(line)).length > lines.length;
  const readAs = format?.name ?? `${isJson ? "JSON lines" : "text"}${usual ? ` from ${usual.name}` : ""}`;
  // A period near one reading of a date bears that reading out.
  const isDateOpen = guessedDate && Math.abs((timed[0]?.timeMs ?? nearMs) - nearMs) > 7 * DAY_MS;
  const isZoneOpen = guessedZone !== undefined && !period?.zoneless;
  const narrowed = !period || isDateOpen ? undefined : isZoneOpen ? inAnyZone(period) : period;
  const traits = { readAs, period: narrowed, guessedZone, guessedDate: timed.length > 0 ? guessedDate : undefined };
  return { source, format, dialect, numbering: new Numbering(), bookmarks: [], ...traits };
}

async function headOf(source: Source): Promise<string> {
  let head = Buffer.alloc(0);
  const { chunks } = await textStream(source);
  try {
    for await (const chunk of chunks) {
      head = Buffer.concat([head, chunk.subarray(0, HEAD_BYTES - head.length)]);
      if (head.length === HEAD_BYTES) break;
    }
  } catch {
    // The scan meets the same damage, and says how far it came.
  }
  return head.toString();
}

async function firstRows(batches: AsyncIterable<{ text: string }[]>): Promise<string[]> {
  let texts: string[] = [];
  for await (const rows of batches) {
    texts = texts.concat(rows.map(({ text }) => text));
    if (texts.length >= SAMPLE_LINES) break;
  }
  return texts;
}

const NUMERIC_DATE = /(?<![\d./-])(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)(?="?[ ,;\t:-]{1,3}"?\d\d?:\d\d)/g;

/** Settles the order from the dates themselves where they can, and else says which date was a guess. */
function dateOrderOf(head: string, modifiedMs: number, nearMs?: number): { order: DateOrder; guessedDate?: string } {
  const dates = Array.from(head.matchAll(NUMERIC_DATE), ([text, a, mark, b, c = ""]) => ({
    text,
    mark,
    a: Number(a),
    b: Number(b),
    c,
  }));
  const [first] = dates;
  if (!first) return { order: "mdy" };
  const guessedDate = first.text;
  const yearsAgo = (year: number): number => (new Date(modifiedMs).getUTCFullYear() - year + 100) % 100;
  if (first.c.length === 2 && first.b <= 12 && yearsAgo(first.a) < yearsAgo(Number(first.c)))
    return { order: "ymd", guessedDate };
  if (first.mark === "." || dates.some(({ a }) => a > 12)) return { order: "dmy" };
  if (dates.some(({ b }) => b > 12)) return { order: "mdy" };
  // From one day to the next, it is the day that changes.
  if (dates.some(({ a, b }) => a !== first.a && b === first.b)) return { order: "dmy" };
  if (dates.some(({ a, b }) => a === first.a && b !== first.b)) return { order: "mdy" };
  const distanceMs = (order: DateOrder): number =>
    nearMs === undefined ? 0 : Math.abs((timeIn(`${first.text} 12:00`, { nearMs, order })?.ms ?? 0) - nearMs);
  return { order: distanceMs("dmy") < distanceMs("mdy") ? "dmy" : "mdy", guessedDate };
}
