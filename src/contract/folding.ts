// How a model is shown some lines of a log. Every line keeps its own number, so citations need no translation.
import { splitText } from "./lines.js";
import { numbered } from "./protocol.js";
import type { Window } from "./slice.js";

/** A time of day at a line's start, perhaps behind a date or in brackets. The first group is its minute. */
const LEADING_TIME =
  /^\[?(?:[\d/.-]{6,10}[T ]|[A-Z][a-z]{2} +\d{1,2} )?(\d\d:\d\d):\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]? +/;

/** A label such as `api-1 | ` or `[pod/api-7d9f/app] `. A short one, such as a level, is worth its few tokens. */
const LEADING_LABEL = /^(?:[\w./-]{4,80} +\| |\[[^\]\s]{10,120}\] )/;

/** What a prompt holds of a window. A binary file is never shown. */
export function textForModel({ text, start_line, shown, binary }: Window): string {
  if (binary) return "";
  return shown ? `${folded(splitText(text), start_line, shown)}\n` : text;
}

/**
 * The lines that `shown` names, numbered, with "…" for any text between them. A model reads each digit as a token, so a
 * label is given only when it changes, and a time only when its minute does.
 */
export function folded(lines: readonly string[], firstLine: number, shown: readonly number[]): string {
  const rows: string[] = [];
  let last = { label: "", minute: "" };
  let hasGap = false;
  for (const [index, line] of lines.entries()) {
    const number = firstLine + index;
    if (!shown.includes(number)) {
      hasGap ||= rows.length > 0 && line.trim() !== "";
      continue;
    }
    const label = LEADING_LABEL.exec(line)?.[0] ?? "";
    const [time = "", minute = last.minute] = LEADING_TIME.exec(line.slice(label.length)) ?? [];
    const text =
      (label === last.label ? "" : label) +
      (minute === last.minute ? "" : time) +
      line.slice(label.length + time.length);
    if (hasGap) rows.push("…");
    hasGap = false;
    rows.push(numbered([text], number));
    last = { label, minute };
  }
  return rows.join("\n");
}
