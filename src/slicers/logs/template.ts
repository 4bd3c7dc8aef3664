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
 * except for the few numbers that decide a verdict: a lone 0, an HTTP 5xx, and the levels 50 and 60.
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
      word = (word * 31 + byte) | 0;
    }
    if (digits === 0) shape = Math.imul(shape ^ word, PRIME);
    else if (at - from <= 3 && decides(bytes, from, at)) shape = Math.imul(shape ^ (at - from), PRIME);
    if (byte === ESCAPE) while (at < end && ((bytes[at] ?? 0) | 0x20) !== 0x6d && at - from < 32) at++;
    shape = Math.imul(shape ^ byte, PRIME) ^ (shape >>> 15);
    at++;
  }
  return shape >> 1;
}

function decides(bytes: Buffer, from: number, to: number): boolean {
  const before = bytes[from - 1];
  const inTimeOrAddress = before === 0x2e || before === 0x2f || (before === 0x3a && bytes[from - 2] !== 0x22);
  if (inTimeOrAddress) return false;
  const first = bytes[from];
  if (to - from === 1) return first === 0x30;
  const second = bytes[from + 1];
  return second === 0x30 ? first === 0x35 || first === 0x36 : first === 0x35 && to - from === 3;
}
