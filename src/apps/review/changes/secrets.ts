import type { HostFinding } from "../../../contract/slice.js";
import { type Content, contentOf, splitLines } from "../../../material/content.js";
import type { Decoded } from "../../../material/decode.js";
import { findSecrets } from "../../../material/secrets/find.js";
import { secretFindings } from "../../../material/secrets/findings.js";
import type { Edit } from "./edits.js";

/** The secrets on added lines, but for those that the change only took from one line to another. */
export function addedSecrets(
  file: string,
  now: { decoded: Decoded; content: Content },
  old: Decoded | undefined,
  edits: readonly Edit[],
): HostFinding[] {
  const added = linesIn(edits.map(({ newStart, added }) => [newStart, added]));
  const found = secretFindings(file, now.decoded.text, now.content, added);
  if (!old || found.length === 0) return found;
  const removed = linesIn(edits.map(({ oldStart, removed }) => [oldStart, removed]));
  const [oldKey, newKey] = [keysIn(old.text), keysIn(now.decoded.text)];
  const moved = secretFindings(file, old.text, contentOf(old), removed).map(oldKey);
  return found.filter((finding) => {
    const index = finding.finding.includes("private-key") ? -1 : moved.indexOf(newKey(finding));
    if (index >= 0) moved.splice(index, 1);
    return index < 0;
  });
}

/** A finding by its grade and its values. A secret that its line alone does not show goes by the whole line. */
function keysIn(text: string): (finding: HostFinding) => string {
  const lines = splitLines(text);
  return ({ severity, line }) => {
    const whole = lines[line - 1] ?? "";
    const values = findSecrets(whole).map(({ start, end }) => whole.slice(start, end));
    return JSON.stringify([severity, values.length > 0 ? values : whole.trim()]);
  };
}

function linesIn(runs: [first: number, count: number][]): Set<number> {
  return new Set(runs.flatMap(([first, count]) => Array.from({ length: count }, (_, index) => first + index)));
}
