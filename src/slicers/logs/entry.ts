import { type Level, levelIn } from "./level.js";
import { recordIn } from "./record.js";
import { visible } from "./terminal.js";
import { timeIn } from "./time.js";

/** What one line says. It depends on that line alone, so a line reads the same in any window. */
export interface Entry {
  text: string;
  level?: Level;
  timeMs?: number;
  /** The program stamped the line itself, as a service does for the first line of each event. */
  stamped: boolean;
}

const STAMP = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`;
/** What CI systems and container runtimes put before each line: GitLab, CRI, GitHub and Azure, Jenkins. */
const CARRIER = new RegExp(
  String.raw`^\ufeff?(?:${STAMP}\.\d{6}Z \d\d[OE][ +]|${STAMP}\.\d{1,9}(?:Z|[+-]\d\d:\d\d) std(?:out|err) [FP](?: |$)` +
    String.raw`|(?:[^\t]{1,200}\t[^\t]{1,200}\t\ufeff?)?${STAMP}\.\d{7}Z(?: |\r?$)|\[${STAMP}\.\d{3}Z\](?: |$))`,
);
/** A record, perhaps behind the `name | ` of Compose. */
const RECORD = /^([\w.-]{1,64} {1,40}\| )?\{ ?"/;
const MAX_TEXT_CHARS = 500;

export function entryOf(raw: string, nearMs: number, depth = 0): Entry {
  const carrier = CARRIER.exec(raw)?.[0] ?? "";
  const carriedMs = carrier ? timeIn(carrier.slice(-48), nearMs) : undefined;
  const shown = visible(raw.slice(carrier.length)).trimEnd();
  const opening = RECORD.exec(shown);
  const label = opening?.[1] ?? "";
  const record = opening && depth < 2 ? recordIn(shown.slice(label.length), nearMs) : undefined;
  if (!record) {
    const ownMs = timeIn(shown, nearMs);
    const stamped = ownMs !== undefined || /^\[?\d\d:\d\d:\d\d/.test(shown);
    return { text: shown, level: levelIn(shown), timeMs: carriedMs ?? ownMs, stamped };
  }
  const flat = record.text.replace(/\r?\n[ \t]*/g, " | ");
  if (record.wrapper) {
    const inner = entryOf(flat, nearMs, depth + 1);
    return { ...inner, text: label + inner.text, timeMs: record.timeMs ?? inner.timeMs };
  }
  const text = label + visible(flat);
  return { text, level: record.level ?? levelIn(text), timeMs: record.timeMs ?? carriedMs, stamped: true };
}

/** A model reads each digit as a token, so the date costs more than many a message. The host keeps the timeline. */
const LEADING_DATE = /^\d{4}-\d\d-\d\d[T ](?=\d\d:\d\d)/;

/** The form that a worker gets: no date, long rules and runs of padding shortened, and a long line without its middle. */
export function compact(line: string): string {
  const text = line.replace(LEADING_DATE, "");
  // A caret points at a column of the line above, so its padding has a meaning.
  const short = text.includes("^") ? text : text.replace(/([-=_*.#~─━ ])\1{39,}/g, (run) => run.slice(0, 20));
  return cut(short, MAX_TEXT_CHARS);
}

export function cut(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const head = text.slice(0, maxChars * 0.75).replace(/[\ud800-\udbff]$/, "");
  const tail = text.slice(8 - maxChars * 0.25).replace(/^[\udc00-\udfff]/, "");
  return `${head} […] ${tail}`;
}
