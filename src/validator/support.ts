// Whether a line says what a claim says. A model often describes one line, and gives the number of another.
import { type Citation, linesOf, type Window } from "../contract/slice.js";

/** Words that any account of a failure may have. */
const COMMON = new Set(
  "the and was were for not with from that this due because could failed failure error line file log has have".split(
    " ",
  ),
);

/** A line that is not cited must share this many more words with a claim than any that is. */
const CLEAR_LEAD = 2;

export function sharedWords(claim: string, line: string): number {
  const inLine = wordsOf(line);
  return [...wordsOf(claim)].filter((word) => inLine.has(word)).length;
}

/**
 * The citations of a claim about a log, with the line that says it first. If that is plainly another line of the
 * windows, it is added, and the cited lines that have no word in common with the claim are dropped.
 */
export function citationsFor(claim: string, cited: readonly Citation[], windows: readonly Window[]): Citation[] {
  const score = ({ text }: Citation) => sharedWords(claim, text);
  const bestFirst = (lines: readonly Citation[]) => lines.toSorted((a, b) => score(b) - score(a));
  const ordered = bestFirst(cited);
  const [best] = bestFirst(windows.flatMap(linesSeenIn));
  if (!best || score(best) < (ordered[0] ? score(ordered[0]) : 0) + CLEAR_LEAD) return ordered;
  return [best, ...ordered.filter(score)];
}

/** Signals come first, so that they win a tie. */
function linesSeenIn(window: Window): Citation[] {
  const { file, start_line, signals = [], shown } = window;
  const texts = window.source ?? linesOf(window);
  const numbers = new Set([...signals, ...texts.map((_, index) => start_line + index)]);
  return [...numbers]
    .filter((line) => shown?.includes(line) ?? true)
    .map((line) => ({ file, line, text: texts[line - start_line] ?? "" }));
}

function wordsOf(text: string): Set<string> {
  return new Set(
    text
      .toLowerCase()
      .match(/\p{L}[\p{L}\d]{2,}/gu)
      ?.filter((word) => !COMMON.has(word)),
  );
}
