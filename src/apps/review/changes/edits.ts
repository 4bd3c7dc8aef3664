import { diffArrays } from "diff";

/** Consecutive lines that were replaced. Both starts are 1-based, and a count may be 0. */
export interface Edit {
  oldStart: number;
  removed: number;
  newStart: number;
  added: number;
}

/** The search takes the square of this. Beyond it, all between the first and the last difference counts as changed. */
const MAX_EDIT_LINES = 1000;

export function editsBetween(before: string[], after: string[]): Edit[] {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const old = linesAlsoIn(after, before, head, tail);
  const current = linesAlsoIn(before, after, head, tail);
  const parts = diffArrays(old.lines, current.lines, { maxEditLength: MAX_EDIT_LINES }) ?? [];

  const edits: Edit[] = [];
  let oldStart = head + 1;
  let newStart = head + 1;
  const keep = (oldLine: number, newLine: number) => {
    if (oldLine > oldStart || newLine > newStart) {
      edits.push({ oldStart, removed: oldLine - oldStart, newStart, added: newLine - newStart });
    }
    oldStart = oldLine + 1;
    newStart = newLine + 1;
  };
  let oldAt = 0;
  let newAt = 0;
  for (const { added, removed, count } of parts) {
    for (let step = 0; step < count && !added && !removed; step++) {
      keep(old.numbers[oldAt + step] ?? 0, current.numbers[newAt + step] ?? 0);
    }
    if (!added) oldAt += count;
    if (!removed) newAt += count;
  }
  keep(before.length - tail + 1, after.length - tail + 1);
  return edits;
}

/** A line that the other side lacks cannot match, and leaving those out keeps a large edit within the limit. */
function linesAlsoIn(other: string[], lines: string[], head: number, tail: number) {
  const known = new Set(other.slice(head, other.length - tail));
  const kept = { lines: [] as string[], numbers: [] as number[] };
  for (const [index, line] of lines.slice(head, lines.length - tail).entries()) {
    if (!known.has(line)) continue;
    kept.lines.push(line);
    kept.numbers.push(head + index + 1);
  }
  return kept;
}

/** The new lines that stand for an edit. A pure deletion has none of its own, so its neighbours do. */
export function touchedBy({ newStart, added }: Edit, lineCount: number): number[] {
  if (added > 0) return Array.from({ length: added }, (_, index) => newStart + index);
  return [newStart - 1, newStart].filter((line) => line >= 1 && line <= lineCount);
}
