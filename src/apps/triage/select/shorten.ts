import type { LogRecord } from "../parse/record.js";
import { FRAME } from "../score/wording.js";

const MAX_SHOWN_CHARS = 500;
const GAP = " […] ";

/** A model reads each digit as a token, so the date costs more than many a message. The host keeps the timeline. */
const DATE = /^\d{4}-\d\d-\d\d[T ](?=\d\d:\d\d)/;

/** The form that a worker gets: no date, long rules and runs of padding shortened, and a long line cut to its causes. */
export function shown({ prefix, text }: Pick<LogRecord, "prefix" | "text">): string {
  const line = (prefix + text).replace(DATE, "");
  // A caret points at a column of the line above, so its padding has a meaning.
  const short = line.includes("^") ? line : line.replace(/([-=_*.#~─━ ])\1{39,}/g, (run) => run.slice(0, 20));
  return toCauses(short, MAX_SHOWN_CHARS);
}

/** Drops the middle. */
export function cut(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return whole(text.slice(0, maxChars * 0.75)) + GAP + whole(text.slice(8 - maxChars * 0.25));
}

/** Where a long line says what went wrong. */
const CAUSE =
  /Caused by|(?:Error|Exception): |\b(?:[Ee]rror:|ERROR|FATAL|panic:|failed(?= \w|:)|does not exist|not found|refused|denied|timed out|violates|exceeded)/g;
const MAX_CAUSES = 3;
const LEAD_IN_CHARS = 20;
const MAX_NAME_CHARS = 70;

/** Shortens a long line. The frames of a stack trace go first, and then whatever is far from its start and its causes. */
export function toCauses(line: string, maxChars: number): string {
  if (line.length <= maxChars) return line;
  const text = withoutFrames(line);
  if (text.length <= maxChars) return text;
  const headChars = maxChars * 0.3;
  const starts: number[] = [];
  for (const { index } of text.matchAll(CAUSE)) {
    if (index > (starts.at(-1) ?? headChars / 4) + headChars / 2) starts.push(index);
  }
  if (starts.length === 0) return cut(text, maxChars);
  // In Java the root cause comes last, and in Python first.
  const kept = starts.length > MAX_CAUSES ? [...starts.slice(0, 1), ...starts.slice(1 - MAX_CAUSES)] : starts;
  const share = Math.floor((maxChars - headChars) / kept.length) - 2 * GAP.length;
  let [result, end] = [whole(text.slice(0, headChars)), headChars];
  for (const start of kept) {
    const wordStart = text.startsWith("Caused by", start) ? start : text.lastIndexOf(" ", start - LEAD_IN_CHARS) + 1;
    const at = Math.max(end, wordStart, start - MAX_NAME_CHARS);
    result += (at > end ? GAP : "") + whole(text.slice(at, at + share));
    end = at + share;
  }
  return end < text.length ? result + GAP.trimEnd() : result;
}

/** A trace that came in one record has its lines joined by " | ". Of each run of frames, the first stays. */
function withoutFrames(line: string): string {
  const parts = line.split(" | ");
  const isFrame = parts.map((part, at) => at > 0 && FRAME.test(`\t${part.slice(0, 300)}`));
  // Python quotes a line of code under each frame.
  const isCode = (at: number): boolean =>
    parts[at - 1]?.startsWith('File "') === true && !/^[\w.]+: /.test(parts[at] ?? "");
  const goes = (at: number): boolean => isFrame[at] === true || isCode(at);
  return parts.filter((_, at) => !goes(at) || !goes(at - 1)).join(" | ");
}

/** Without the half of a character that a cut may have left at either end. */
function whole(piece: string): string {
  return piece.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
}
