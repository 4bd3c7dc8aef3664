// A run may have been recorded under other rules of redaction, so a secret's marker is not compared to the letter.
import { redact } from "../../material/redact.js";

const MARKER = /\[REDACTED:[a-z-]+\]/g;
/** What may stand where a marker stood: a name or an error code, which can neither run nor hide a command. */
const INERT = /^[^\s$`;|&<>()]+$/;
/** A log's long line has lost its middle. The place of the cut moves with the length of the secrets before it. */
const CUT = " […] ";
const CHARS_BEFORE_CUT = 100;

/** The index of the first line in which a stored text differs from today's. `above` is the line before both. */
export function firstChange(stored: string, current: string, above = ""): number | undefined {
  // Through UTF-8, as a stored window has been.
  const now = Buffer.from(current).toString();
  if (stored === now) return undefined;
  const [was, is] = [linesIn(stored), linesIn(now)];
  const again = linesIn(redact(above + stored).text).slice(linesIn(above).length);
  const at = (was.length > is.length ? was : is).findIndex(
    (_, index) => was[index] !== is[index] && !isSameLine(again[index], is[index]),
  );
  return at < 0 ? undefined : at;
}

function linesIn(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

function isSameLine(stored: string | undefined, current: string | undefined): boolean {
  if (stored === undefined || current === undefined || stored.search(MARKER) < 0) return false;
  if (!stored.includes(CUT) && !current.includes(CUT)) return fits(stored, current, true);
  const start = stored.slice(0, CHARS_BEFORE_CUT).replace(/\[[\w:-]*$/, "");
  return fits(start, current, false);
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
