import { countLines, without } from "../contract/coverage.js";
import { groupBy } from "../contract/groups.js";
import type { RunResult, SliceSummary, Span } from "../contract/result.js";
import { grouped, plural } from "../contract/text.js";

export function spansOf(slice: SliceSummary): Span[] {
  return slice.windows ?? [slice];
}

export function placeOf(slice: SliceSummary): string {
  if (!slice.windows && slice.end_line < slice.start_line) return slice.file;
  return slice.windows
    ? `${slice.file} and ${plural(slice.windows.length - 1, "more file")}`
    : `${slice.file}:${slice.start_line}-${slice.end_line}`;
}

/** The slices that some worker answered for. */
export function readSlices({ slices, results }: Pick<RunResult, "slices" | "results">): SliceSummary[] {
  const answered = new Set(
    results
      .filter(({ attempts }) => attempts.some(({ outcome }) => outcome !== "failed"))
      .map(({ slice_id }) => slice_id),
  );
  return slices.filter(({ slice_id }) => answered.has(slice_id));
}

/** Such as "40 of 1,200 lines (3%), in 2 of 5 files". A line that two windows share counts once. */
export function describeCoverage(
  slices: readonly SliceSummary[],
  { inputs, unread }: Pick<RunResult, "inputs" | "unread">,
): string {
  const missed = groupBy(unread, ({ file }) => file);
  const counts = Array.from(
    groupBy(slices.flatMap(spansOf), ({ file }) => file),
    ([file, spans]) => countLines(without(spans, missed.get(file)?.flatMap(({ lines = [] }) => lines) ?? [])),
  ).filter((count) => count > 0);
  const lines = counts.reduce((sum, count) => sum + count, 0);
  const total = inputs.reduce((sum, input) => sum + input.lines, 0);
  const percent = total > 0 ? Math.floor((100 * lines) / total) : 0;
  const share = total === 0 ? "" : ` (${percent === 0 && lines > 0 ? "under 1" : percent}%)`;
  return `${grouped(lines)} of ${plural(total, "line")}${share}, in ${counts.length} of ${plural(inputs.length, "file")}`;
}

/** Nothing reads the lines of a workspace that only commands work in. */
export function coverageSentence(run: RunResult): string {
  if (run.inputs.length === 0 && run.slices.length > 0) return "Commands worked on exact copies of the files.";
  return `Workers read ${describeCoverage(readSlices(run), run)}.`;
}
