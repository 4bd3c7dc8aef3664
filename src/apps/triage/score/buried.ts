// A record is judged by its start and its causes. A failure can also lie deep in a long one, or on one of its inner lines.
import { levelIn } from "../parse/level.js";
import { CAPTURED, type LogRecord } from "../parse/record.js";
import { cut, shown } from "../select/shorten.js";
import { CERTAIN, MAX_JUDGED_CHARS, SIGNAL, weightAlone } from "./judge.js";
import { HARMLESS } from "./wording.js";

const PART_CHARS = 320;
const OVERLAP_CHARS = 80;
/** An echoed script or a compiler's command line is long, but how a line starts cannot vouch for any length. */
const MAX_HARMLESS_CHARS = 2000;
const SHOWN_START_CHARS = 140;

/** The lines of a message in JSON, as a record joins them or as JSON escapes them. */
const INNER_BREAK = / \| |\\n/;

const ERROR_FIELD = /\b(?:level|severity)"?[=:] ?"?(?:error|fatal|critical)\b/i;

/** How strongly a record says that something went wrong, anywhere in it: from 0 to 1. */
export function weightOf(record: LogRecord): number {
  const weight = weightAlone(record);
  return buriedIn(record, weight)?.weight ?? weight;
}

/** The record as a worker sees it, if that has to be another part than `shown` would keep. */
export function shownWithBuried(record: LogRecord, text: string = record.text): string | undefined {
  if (!mayBury(record)) return undefined;
  const buried = buriedIn({ ...record, text }, weightAlone(record));
  if (!buried || shown({ prefix: "", text }).includes(buried.text)) return undefined;
  const start = shown({ prefix: "", text: text.slice(0, text.lastIndexOf(" ", SHOWN_START_CHARS) + 1) });
  return `${start}[…] ${cut(buried.text, PART_CHARS + OVERLAP_CHARS)}`;
}

function mayBury({ text, raw }: LogRecord): boolean {
  return text.length > MAX_JUDGED_CHARS || (raw.includes("\\n") && /^\s*"|\{\s*"/.test(raw));
}

/** The worst part, if it is a signal and weighs more than the whole. */
function buriedIn(record: LogRecord, whole: number): { text: string; weight: number } | undefined {
  if (whole >= CERTAIN || !mayBury(record)) return undefined;
  let worst: { text: string; weight: number } | undefined;
  for (const part of partsOf(record)) {
    const weight = weightAlone(part);
    if (weight >= SIGNAL && weight > (worst?.weight ?? whole)) worst = { text: part.text, weight };
  }
  return worst;
}

/** An inner line counts as a line of its own. Far from its start, a line's level counts for less. */
function* partsOf(record: LogRecord): Generator<LogRecord> {
  const lines = record.raw.includes("\\n") ? record.text.split(INNER_BREAK) : [record.text];
  for (const [index, text] of lines.entries()) {
    const level = index === 0 ? record.level : levelIn(text);
    const line = {
      text,
      prefix: "",
      raw: record.raw.slice(0, CAPTURED.length),
      level,
      stamped: index === 0 ? record.stamped : level !== undefined,
    };
    if (lines.length > 1) yield line;
    if (text.length <= MAX_JUDGED_CHARS) continue;
    if (text.length <= MAX_HARMLESS_CHARS && HARMLESS.test(cut(text, MAX_JUDGED_CHARS))) continue;
    for (let at = 0; at < text.length - OVERLAP_CHARS; at += PART_CHARS - OVERLAP_CHARS) {
      // Half a word can look like another, and no rule for a line's start or end is to apply.
      const part = text.slice(at, at + PART_CHARS);
      const fromWord = at === 0 ? part : part.replace(/^[\w./\\-]{1,40}/, "");
      const words = at + PART_CHARS < text.length ? fromWord.replace(/\b\w{1,30}$/, "") : fromWord;
      yield { ...line, text: `… ${words.trim()} …`, level: ERROR_FIELD.test(words) ? "error" : level, stamped: false };
    }
  }
}
