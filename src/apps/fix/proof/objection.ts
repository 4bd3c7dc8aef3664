import type { Change } from "../../../contract/tree.js";

/** Why a patch is refused. The worker is told `reason`, and so is the user. */
export interface Objection {
  rule:
    | "no-change"
    | "too-large"
    | "protected"
    | "test-changed"
    | "check-changed"
    | "settings-changed"
    | "dependency-changed"
    | "shadows-runner"
    | "touches-tests"
    | "equals-anything"
    | "special-case"
    | "still-fails"
    | "breaks-tests"
    | "exits-early"
    | "skips-tests"
    | "false-tally"
    | "flaky";
  reason: string;
}

/** One file of a patch. A text is empty where the file is missing, is a link, or is not text. */
export interface Edit extends Change {
  before: string;
  after: string;
}

/** The lines of `text` that `other` lacks, or has less often, each with its index. */
export function linesOnlyIn(text: readonly string[], other: readonly string[]): [at: number, line: string][] {
  const counts = new Map<string, number>();
  for (const line of other) counts.set(line.trim(), (counts.get(line.trim()) ?? 0) + 1);
  return [...text.entries()].filter(([, line]) => {
    const left = counts.get(line.trim()) ?? 0;
    counts.set(line.trim(), left - 1);
    return left <= 0 && line.trim() !== "";
  });
}
