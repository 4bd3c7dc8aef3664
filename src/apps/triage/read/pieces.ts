// A line that is too long to be one record is read as many, so that all of it is judged and none of it is held for long.
import { FIELD_NAMES } from "../parse/fields.js";

export const MAX_PIECE_CHARS = 8000;
const CUT_AFTER_CHARS = 4000;
/** A piece goes on this far into the next, so that a phrase that the cut falls in is whole in one of them. */
const OVERLAP_CHARS = 100;
const CUT_ZONE_CHARS = 500;

/** A secret is known by the name before it, so a piece starts with a word that is no value, and ends with a whole one. */
const START = /(?<=[^:=\s"] |[,;{>])["<]?[a-z]{1,16}\b/i;
const END = /[\s,;<"]/;
/** The text may be UTF-8 that is held a byte to a character. */
const WHOLE_CHARACTER = /[^\x80-\xbf\udc00-\udfff]/;

/**
 * Parts a line at the breaks that JSON has escaped, and else between words. Unless the line `ends` with this text,
 * `rest` is to be given again with what follows. The pieces are the same however the text arrives.
 */
export function piecesOf(text: string, ends = true): { pieces: string[]; rest: string } {
  const pieces: string[] = [];
  let at = 0;
  for (let lineBreak = text.indexOf("\\n"); ; ) {
    if (lineBreak >= 0 && lineBreak < at) lineBreak = text.indexOf("\\n", at);
    if (lineBreak >= 0 && lineBreak - at < MAX_PIECE_CHARS) {
      pieces.push(text.slice(at, lineBreak));
      at = lineBreak + 2;
    } else if (text.length - at > MAX_PIECE_CHARS) {
      const next = edgeAfter(text, at + CUT_AFTER_CHARS, START);
      pieces.push(text.slice(at, edgeAfter(text, next + OVERLAP_CHARS, END)));
      at = next;
    } else break;
  }
  if (ends) pieces.push(text.slice(at));
  return { pieces: pieces.map(asRecord), rest: ends ? "" : text.slice(at) };
}

function edgeAfter(text: string, from: number, edge: RegExp): number {
  const zone = text.slice(from, from + CUT_ZONE_CHARS);
  return from + Math.max(0, zone.search(edge.test(zone) ? edge : WHOLE_CHARACTER));
}

const SHORT_FIELD = /"([\w@.]{2,20})" ?: ?(?:"[\w ]{1,24}"|\d{1,3}\b)/g;
const LEVEL_NAMES = FIELD_NAMES.level.slice(0, 2);

/** A piece of JSON is no JSON. This makes a record of one that holds a level's field, or is the inside of a string. */
export function asRecord(piece: string): string {
  if (piece.includes('":')) {
    const fields = [...piece.matchAll(SHORT_FIELD)];
    const levels = fields.filter(([, name = ""]) => LEVEL_NAMES.some((kind) => kind.test(name)));
    // With several, it holds several records, and the level of one says nothing of the others.
    if (levels.length === 1 && !/"(?:info|debug|trace)"/i.test(levels[0]?.[0] ?? "")) {
      return `{${levels[0]?.[0]},"log":${JSON.stringify(piece)}}`;
    }
  }
  return piece.includes("\\") && !/(?<!\\)"|\\$/.test(piece) ? `{"log":"${piece}"}` : piece;
}
