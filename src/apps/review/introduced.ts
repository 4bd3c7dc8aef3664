// A tree of a change holds each file twice: as it is, and as it was. What a command finds in both is not new.
import type { Finding } from "../../contract/result.js";
import type { TreeRef } from "../../contract/tree.js";

export function isEarlier(file: string, tree: TreeRef | undefined): boolean {
  return tree?.earlier !== undefined && file.startsWith(`${tree.earlier}/`);
}

/** Each old finding cancels one of its rule and severity on a line that reads the same, an untouched one if it can. */
export function introduced(findings: Finding[], tree: TreeRef | undefined): Finding[] {
  if (tree?.earlier === undefined) return findings;
  const prefixChars = tree.earlier.length + 1;
  const changed = new Map(tree.files?.map(({ path, changed }) => [path, new Set(changed)]));
  const isOld = ({ citations: [first] }: Finding) => isEarlier(first?.file ?? "", tree);
  const isTouched = ({ citations: [first] }: Finding) => Number(first && changed.get(first.file)?.has(first.line));
  function keyOf(finding: Finding): string {
    const { file = "", text = "" } = finding.citations[0] ?? {};
    const name = isOld(finding) ? file.slice(prefixChars) : file;
    return JSON.stringify([finding.rule, finding.severity, name, text.replace(/\s+/g, "")]);
  }

  const spare = new Map<string, number>();
  for (const key of findings.filter(isOld).map(keyOf)) spare.set(key, (spare.get(key) ?? 0) + 1);
  const current = findings.filter((finding) => !isOld(finding));
  const cancelled = new Set<Finding>();
  for (const finding of current.toSorted((a, b) => isTouched(a) - isTouched(b))) {
    const left = spare.get(keyOf(finding)) ?? 0;
    if (left > 0) cancelled.add(finding);
    spare.set(keyOf(finding), left - 1);
  }
  return current.filter((finding) => !cancelled.has(finding));
}
