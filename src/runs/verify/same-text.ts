// A run may have been recorded under other rules of redaction, so a secret's marker is not compared to the letter.
import { Lines, splitText } from "../../contract/lines.js";
import { redact } from "../../material/redact.js";

const MARKER = /\[REDACTED:[a-z-]+\]/g;
/** What may stand where a marker stood: a name or an error code, which can neither run nor hide a command. */
const INERT = /^[^\s$`;|&<>()]+$/;
/** A log's long line has lost its middle. The place of the cut moves with the length of the secrets before it. */
const CUT = " […] ";
const CUT_MARKER = /\[[\w:-]{0,30} \[…\] | \[…\] [\w:-]{0,30}\]/;
const CHARS_BEFORE_CUT = 100;

/** The indexes of the lines in which a stored text differs from today's. `above` is the line before both. */
export function* changedLines(stored: string, current: string, above = ""): Generator<number> {
  if (stored === current) return;
  // Through UTF-8, as a stored window has been.
  const now = Buffer.from(current).toString();
  const [was, is, again] = [new Lines(stored), new Lines(now), new Lines(redact(above + stored).text)];
  const shift = new Lines(above).length;
  for (const [first, block] of (was.length > is.length ? was : is).blocks()) {
    const count = splitText(block).length;
    const [before, after] = [splitText(was.textOf(first, first + count)), splitText(is.textOf(first, first + count))];
    for (let index = 0; index < count; index++) {
      if (before[index] === after[index]) continue;
      if (!isSameLine(again.at(shift + first + index)?.replace(/\n$/, ""), after[index])) yield first + index;
    }
  }
}

export function isRedacted(line: string): boolean {
  return line.search(MARKER) >= 0 || CUT_MARKER.test(line);
}

function isSameLine(stored: string | undefined, current: string | undefined): boolean {
  if (stored === undefined || current === undefined) return false;
  if (!stored.includes(CUT) && !current.includes(CUT)) return isRedacted(stored) && fits(stored, current, true);
  const head = stored.split(CUT, 1)[0] ?? "";
  const start = head.slice(0, CHARS_BEFORE_CUT).replace(/\[[\w:-]*$/, "");
  return (isRedacted(stored) || isRedacted(current)) && fits(start, current, false);
}

/** Whether `text` is `pattern` or, unless `whole`, starts with it, when each marker stands for another or for a name. */
function fits(pattern: string, text: string, whole: boolean): boolean {
  const [first = "", ...pieces] = pattern.split(MARKER);
  const rest = text.replace(MARKER, "\0");
  if (!rest.startsWith(first)) return false;
  let at = first.length;
  for (const [index, piece] of pieces.entries()) {
    const next = whole && index === pieces.length - 1 ? rest.length - piece.length : rest.indexOf(piece, at + 1);
    if (next <= at || !rest.startsWith(piece, next) || !INERT.test(rest.slice(at, next))) return false;
    at = next + piece.length;
  }
  return true;
}
