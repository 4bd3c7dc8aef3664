const MAX_WORDS = 40;

/** A line's words without what changes from one repeat to the next: times, numbers, ids and addresses. */
export function templateOf(text: string): string {
  const words = text
    .slice(0, 600)
    .replace(/\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\b/g, "")
    .replace(/\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-|\b((?:id|trace|span)"?[=:] ?"?)[\w-]+/gi, " ")
    .match(/[\p{L}\d]+/gu);
  return (words ?? [])
    .filter((word) => !/\d|^[a-f]{6,}$/.test(word))
    .slice(0, MAX_WORDS)
    .join(" ");
}

/** The share of their words that two templates have in common. */
export function likeness(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const word of a) if (b.has(word)) shared++;
  return shared / Math.max(1, a.size, b.size);
}

const PRIME = 0x01000193;
const ESCAPE = 0x1b;

/**
 * A hash of a line's bytes that repeats share, so that they need not be decoded. Words with digits are left out,
 * except for what could change the verdict on the line.
 */
export function shapeOf(bytes: Buffer, start: number, end: number): number {
  let shape = bytes[start] ?? 0;
  let at = start;
  while (at < end) {
    const from = at;
    let word = 0;
    let digits = 0;
    let byte = bytes[at] ?? 0;
    for (; ; byte = bytes[++at] ?? 0) {
      if ((byte - 0x30) >>> 0 < 10) digits++;
      else if (((byte | 0x20) - 0x61) >>> 0 >= 26) break;
      word = (Math.imul(word, 31) + byte) | 0;
    }
    const kept = digits === 0 ? word : decidingPart(bytes, from, at, word);
    if (kept !== 0) shape = Math.imul(shape ^ kept, PRIME);
    if (byte === ESCAPE) while (at < end && ((bytes[at] ?? 0) | 0x20) !== 0x6d && at - from < 32) at++;
    shape = Math.imul(shape ^ byte, PRIME) ^ (shape >>> 15);
    at++;
  }
  return shape >> 1;
}

const [ZERO, FIVE, COLON, DOT, SLASH, LESS, QUOTE, BACKSLASH, SPACE] = Buffer.from('05:./<"\\ ');
const LEVEL_ENDINGS = new Set(Buffer.from("lrY"));

/** Of a word with digits: the level in glog's E0131, syslog's <11> or JSON's "level":50; a lone 0; an HTTP 5xx. Else 0. */
function decidingPart(bytes: Buffer, from: number, to: number, word: number): number {
  const first = bytes[from] ?? 0;
  if (to - from > 3) return first >= 0x45 && first <= 0x57 ? first : 0;
  const before = bytes[from - 1];
  const followsDigit = ((bytes[from - 2] ?? 0) - 0x30) >>> 0 < 10;
  if (before === DOT || before === SLASH || (before === COLON && followsDigit)) return 0;
  if (before === LESS || followsLevelField(bytes, from)) return word;
  return first === (to - from === 1 ? ZERO : to - from === 3 ? FIVE : -1) ? first : 0;
}

/** Whether it is the value of a JSON field whose name ends as "level", "severityNumber" or "PRIORITY" does. */
function followsLevelField(bytes: Buffer, from: number): boolean {
  let end = from - 1;
  while (end > from - 7 && isFieldMark(bytes[end])) end--;
  const isField = bytes[end + 1] === QUOTE || bytes[end + 1] === BACKSLASH;
  return isField && LEVEL_ENDINGS.has(bytes[end] ?? 0);
}

function isFieldMark(byte: number | undefined): boolean {
  return byte === SPACE || byte === COLON || byte === QUOTE || byte === BACKSLASH;
}
