// Whatever a format's reader does not take for a record is still read, as plain text.
import { MAX_PIECE_CHARS, piecesOf } from "../pieces.js";
import type { Row } from "./format.js";

/** Rows for the lines of `text`, which starts on `line`. Unless it `ends`, what may go on is left as `rest`. */
export function textRows(text: string, line: number, ends = true): { rows: Row[]; rest: string } {
  const lines = text.split("\n");
  const rows: Row[] = [];
  let rest = "";
  for (const [index, part] of lines.entries()) {
    const isOpen = !ends && index === lines.length - 1;
    const parted = part.length > MAX_PIECE_CHARS ? piecesOf(part, !isOpen) : undefined;
    if (isOpen) rest = parted?.rest ?? part;
    for (const piece of parted?.pieces ?? (isOpen ? [] : [part])) {
      if (/[^\s,[\]{}]/.test(piece)) rows.push({ line: line + index, text: piece });
    }
  }
  return { rows, rest };
}

export function lineBreaksIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
