// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are what this file removes.

/** Colour and cursor codes, titles and links. `^[` is how some CI systems store the escape character. */
const ESCAPES =
  /(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]|\^\[\[[\d;]{0,24}[mK]|\x1b[\]_P][^\x07\x1b]{0,4096}(?:\x07|\x1b\\)|\x1b[ -/]{0,2}[0-~]/g;
/** Codes whose escape character was lost in copying. */
const ORPHANS = /(?:\^\[)?\[[\d;]{0,24}[mK](?!\])/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff]/g;
const RED = /(?:\x1b|\^\[|\\u001b)\[(?:[01]{1,2};)?(?:31|91|41)(?:;\d{1,2})?m/;
const UNUSUAL = /[^\t -\]_-~]/;
const FOLD_MARK = /(?:travis_(?:fold|time)|section_(?:start|end)):[^\s]{1,300}(?=\r|$)/g;
const WORTH_KEEPING = /error|fail|fatal|exception|panic/i;

export function isRed(raw: string): boolean {
  return RED.test(raw);
}

/** What a terminal would show of a line. A failure that a progress bar drew over is kept all the same. */
export function visible(raw: string): string {
  const orphaned = !raw.includes("\x1b") && raw.includes("[0") && /(?<!\^\[|\\u001b)\[0[mK](?!\])/.test(raw);
  if (!orphaned && !UNUSUAL.test(raw)) return raw;
  const drawn = (orphaned ? raw.replace(ORPHANS, "") : raw).replace(ESCAPES, "").replace(FOLD_MARK, "");
  return lastDrawn(drawn).replace(CONTROLS, "");
}

/** A progress bar can draw thousands of times, so the earlier drawings are parted only if one may be worth keeping. */
function lastDrawn(line: string): string {
  const filled = line.trimEnd().length;
  if (filled === 0) return "";
  const start = line.lastIndexOf("\r", filled - 1) + 1;
  const end = line.indexOf("\r", filled);
  const [earlier, last] = [line.slice(0, start), line.slice(start, end < 0 ? undefined : end)];
  if (!WORTH_KEEPING.test(earlier)) return last;
  const hidden = earlier.split("\r").filter((part) => WORTH_KEEPING.test(part) && skeleton(part) !== skeleton(last));
  return [...hidden.slice(-3), last].join(" ");
}

function skeleton(text: string): string {
  return text.replace(/[^a-z]+/gi, "");
}
