// The hunks of a unified diff, in bounded time.
import type { StructuredPatchHunk } from "diff";

const CONTEXT_LINES = 3;

/** The search for the shortest diff is quadratic. Past these times a file is replaced whole, which applies as well. */
const FILE_SEARCH_MS = 2000;
const PATCH_SEARCH_MS = 20_000;

export type TextHunks = (before: string, after: string) => string;

/** Gives the function that compares the files of one patch, which share one allowance of time. */
export async function textHunks(): Promise<TextHunks> {
  const { structuredPatch } = await import("diff");
  let leftMs = PATCH_SEARCH_MS;
  return (before, after) => {
    if (before === "" || after === "" || leftMs <= 0) return replaceWhole(before, after);
    const startMs = performance.now();
    const options = { context: CONTEXT_LINES, timeout: Math.min(leftMs, FILE_SEARCH_MS) };
    const patch = structuredPatch("", "", before, after, undefined, undefined, options);
    leftMs -= performance.now() - startMs;
    return patch ? patch.hunks.map(formatHunk).join("") : replaceWhole(before, after);
  };
}

function formatHunk({ oldStart, oldLines, newStart, newLines, lines }: StructuredPatchHunk): string {
  return `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join("\n")}\n`;
}

function replaceWhole(before: string, after: string): string {
  const [old, now] = [side("-", before), side("+", after)];
  return `@@ ${old.range} ${now.range} @@\n${old.body}${now.body}`;
}

function side(sign: "-" | "+", text: string): { range: string; body: string } {
  if (text === "") return { range: `${sign}0,0`, body: "" };
  const ended = text.endsWith("\n");
  const lines = (ended ? text.slice(0, -1) : text).split("\n");
  const body = `${sign}${lines.join(`\n${sign}`)}\n${ended ? "" : "\\ No newline at end of file\n"}`;
  return { range: `${sign}1,${lines.length}`, body };
}
