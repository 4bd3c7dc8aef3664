import type { RunResult, SliceSummary, Span } from "../contract/result.js";
import { plural } from "../contract/text.js";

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
export function describeCoverage(slices: readonly SliceSummary[], inputs: RunResult["inputs"]): string {
  const reached = new Map<string, number>();
  let lines = 0;
  for (const { file, start_line, end_line } of slices.flatMap(spansOf).sort((a, b) => a.start_line - b.start_line)) {
    const before = reached.get(file) ?? 0;
    lines += Math.max(0, end_line - Math.max(before, start_line - 1));
    reached.set(file, Math.max(before, end_line));
  }
  const total = inputs.reduce((sum, input) => sum + input.lines, 0);
  const percent = total > 0 ? Math.floor((100 * lines) / total) : 0;
  const share = total === 0 ? "" : ` (${percent === 0 && lines > 0 ? "under 1" : percent}%)`;
  return `${lines.toLocaleString("en-US")} of ${plural(total, "line")}${share}, in ${reached.size} of ${plural(inputs.length, "file")}`;
}

/** Nothing reads the lines of a workspace that only commands work in. */
export function coverageSentence(run: RunResult): string {
  if (run.inputs.length === 0 && run.slices.length > 0) return "Commands worked on exact copies of the files.";
  return `Workers read ${describeCoverage(readSlices(run), run.inputs)}.`;
}
