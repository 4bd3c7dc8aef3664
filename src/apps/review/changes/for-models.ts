// The windows that models get: the changed lines, their context, and a note of what was removed.

import type { LineRange, Slice } from "../../../contract/slice.js";
import { type Content, splitLines, windowOf } from "../../../material/content.js";
import type { Edit } from "./edits.js";
import { cover } from "./ranges.js";
import { leaveOut, type Review, type Subject } from "./review.js";

const MAX_NOTE_CHARS = 1500;

export function addSlices(
  review: Review,
  subject: Subject,
  content: Content,
  { edits, touched }: { edits: Edit[]; touched: number[] },
  oldLines?: string[],
): void {
  const { file } = subject.input;
  const isGate = review.windows === "gate";
  const { ranges, tooLong } = cover(splitLines(content.lines.text), touched, review.windowChars);
  if (tooLong.length > 0) {
    const more = tooLong.length > 1 ? ` and ${tooLong.length - 1} more are` : " is";
    leaveOut(review, file, `line ${tooLong[0]}${more} too long to show, as in minified code`, isGate);
  }

  for (const { core, shown } of ranges) {
    if (review.slices.length >= review.maxSlices) {
      leaveOut(review, file, `from line ${core.start_line}: over --max-slices ${review.maxSlices}`, isGate);
      return;
    }
    const window = { ...windowOf(file, content, shown), ...(subject.executable && { executable: true }) };
    const slice: Slice = { windows: [window] };
    review.slices.push(slice);
    if (!oldLines) continue;
    window.changed = touched.filter((line) => holds(shown, line));
    const here = edits.filter((edit) => edit.removed > 0 && holds(core, Math.min(edit.newStart, content.lines.length)));
    if (here.length === 0) continue;
    const { note, omitted } = removalNote(here, oldLines);
    slice.note = note;
    if (omitted > 0) leaveOut(review, file, `${omitted} removed lines near line ${core.start_line} were not shown`);
  }
}

function holds(range: LineRange, line: number): boolean {
  return line >= range.start_line && line <= range.end_line;
}

/** Taking a check away is a flaw too, and the new lines do not show it. */
function removalNote(edits: Edit[], oldLines: string[]): { note: string; omitted: number } {
  let note = "";
  let omitted = 0;
  for (const { oldStart, removed, newStart } of edits) {
    let heading = `The change removed this text at line ${newStart}:\n`;
    for (const line of oldLines.slice(oldStart - 1, oldStart - 1 + removed)) {
      const entry = `${heading}- ${line.trimEnd()}\n`;
      if (note.length + entry.length > MAX_NOTE_CHARS) omitted++;
      else [note, heading] = [note + entry, ""];
    }
  }
  return { note: omitted > 0 ? `${note}${omitted} more removed lines are not shown.` : note.trimEnd(), omitted };
}
