import type { Span } from "./rule.js";

const ARMOUR = /-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,32}PRIVATE KEY(?: BLOCK)? ?-{4,5}/g;
const BASE64_RUN = /(?:(?<=\\[nr])|(?<![\\A-Za-z0-9+/]))[A-Za-z0-9+/][A-Za-z0-9+/=]*/g;
/** Armour is wrapped at 64 to 76 columns. A shorter run is taken only as the body's last line. */
const BODY_CHARS = 20;
/** Headers, blank lines and lines of another process may stand between the lines of a key. */
const GAP_LINES = 4;

interface Row {
  start: number;
  text: string;
}

/**
 * The bodies of armoured private keys. Only base64 is taken, so that a log's prefixes stay, and so that
 * a stray BEGIN cannot hide what follows it. Either marker is enough, since a window may cut a key.
 */
export function* privateKeySpans(text: string): Generator<Span> {
  const markers = [...text.matchAll(ARMOUR)];
  for (const [index, marker] of markers.entries()) {
    const previous = markers[index - 1];
    const next = markers[index + 1];
    if (marker[1] === "BEGIN") {
      yield* body(rows(text, marker.index + marker[0].length, next?.index ?? text.length));
    } else {
      const before = rows(text, previous ? previous.index + previous[0].length : 0, marker.index);
      yield* body(before.toReversed(), true);
    }
  }
}

/** Splits at line breaks, whether real or written as `\n`. */
function rows(text: string, start: number, end: number): Row[] {
  const found: Row[] = [];
  let from = start;
  for (const lineBreak of text.slice(start, end).matchAll(/\\n(?:"[^\n\\]{0,200})?\r?\n|\\n|\n/g)) {
    found.push({ start: from, text: text.slice(from, start + lineBreak.index) });
    from = start + lineBreak.index + lineBreak[0].length;
  }
  return [...found, { start: from, text: text.slice(from, end) }];
}

/** Reads away from a marker until the key stops. */
function body(away: Row[], backwards = false): Span[] {
  const taken: Span[][] = [];
  for (let index = 0, gap = 0; index < away.length && gap <= GAP_LINES; index++) {
    const spans = longRuns(away[index]);
    gap = spans.length > 0 ? 0 : gap + 1;
    taken.push(spans);
  }
  const tails = taken.flatMap((spans, index) => {
    const followsBody = (taken[backwards ? index + 1 : index - 1]?.length ?? 0) > 0;
    // The rest of a key follows its last full line, or stands just before END.
    const isLast = backwards ? index <= 2 && (followsBody || index === 1) : followsBody || spans.length > 1;
    return isLast ? shortRun(away[index], followsBody || spans.length > 1) : [];
  });
  return [...taken.flat(), ...tails];
}

function runs(row: Row | undefined): (Span & { text: string })[] {
  if (!row) return [];
  return [...row.text.matchAll(BASE64_RUN)].map(({ 0: run, index }) => {
    const label = /^[a-z]{1,16}=(?!=|$)/.exec(run)?.[0].length ?? 0;
    const start = row.start + index;
    return { start: start + label, end: start + run.length, kind: "private-key", text: run.slice(label) };
  });
}

function longRuns(row: Row | undefined): Span[] {
  return runs(row).filter(({ text }) => text.length >= 60 || (text.length >= BODY_CHARS && isScrambled(text)));
}

function shortRun(row: Row | undefined, afterBody: boolean): Span[] {
  const last = runs(row).at(-1);
  if (!row || !last || !/^(?:\\r|["'`,;+}\s\\])*$/.test(row.text.slice(last.end - row.start))) return [];
  const isPadded = /^=?[^=]+={0,2}$/.test(last.text) && last.text.includes("=") && last.text.length % 4 <= 1;
  return isPadded || (afterBody && last.text.length % 4 === 0 && /.[A-Z+/]/.test(last.text)) ? [last] : [];
}

/** Tells base64 from a path, a hash or a name: a good part of it is capitals. */
function isScrambled(run: string): boolean {
  return run.replace(/[^A-Z]/g, "").length * 4 >= run.length;
}
