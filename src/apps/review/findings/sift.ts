// Keeps the findings that a change introduced, and gives each a fingerprint that no other has.
import { fingerprintOf } from "../../../contract/fingerprint.js";
import { groupBy } from "../../../contract/groups.js";
import type { Finding } from "../../../contract/result.js";
import type { SiftedRun } from "../../../lead/interpreter.js";
import { introduced, type NewSighting, type OldSighting, type Sighting } from "./introduced.js";
import { Versions } from "./versions.js";

/** A model's finding is bound to the changed lines by its window, and is left as it is. */
export async function sift(findings: Finding[], run: SiftedRun): Promise<Finding[]> {
  const isFromWindow = ({ slice_id }: Finding) => slice_id !== null && !run.slices.get(slice_id)?.tree;
  const placed = findings.flatMap((finding) => {
    const [anchor] = finding.citations;
    return anchor && !isFromWindow(finding) ? { finding, anchor } : [];
  });
  const versions = new Versions(run);
  await versions.load(placed.map(({ anchor }) => anchor.file));

  const current: NewSighting[] = [];
  const old: OldSighting[] = [];
  for (const { finding, anchor } of placed) {
    const outline = versions.outlineOf(anchor.file);
    const [, ...others] = finding.citations.filter(({ file }) => file === anchor.file);
    const sources = others.flatMap((other) => outline.siteAt(other).statement);
    const sighting = { finding, anchor, outline, sources, ...outline.siteAt(anchor) };
    const file = versions.earlierName(anchor.file);
    if (file === undefined) current.push({ ...sighting, file: anchor.file, isTouched: versions.isTouched(anchor) });
    else if (versions.isLoaded(anchor.file)) old.push({ ...sighting, file, successor: versions.successorOf(file) });
  }

  const named = fingerprinted(current, new Set(introduced(current, old)), old, run.suppress);
  const sifted = new Set(placed.map(({ finding }) => finding));
  return findings.flatMap((finding) => (sifted.has(finding) ? (named.get(finding) ?? []) : finding));
}

/**
 * A finding arrives with a fingerprint of its line's text, which its twins share. It leaves with one that also holds its
 * function, and its number among the twins there. Older lists hold the first kind, which stands for any twin but one
 * that the change adds to those that were there.
 */
function fingerprinted(
  current: readonly NewSighting[],
  fresh: ReadonlySet<NewSighting>,
  old: readonly OldSighting[],
  suppress: ReadonlySet<string>,
): Map<Finding, Finding> {
  const named = new Map<Finding, Finding>();
  const scopeOf = ({ scope }: Sighting) => scope.path;
  const oldTwins = groupBy(old, ({ finding, anchor, file, successor }) =>
    fingerprintOf(finding.rule, successor?.file ?? file, anchor.text),
  );
  const oldFirst = current.toSorted(
    (a, b) => Number(fresh.has(a)) - Number(fresh.has(b)) || a.anchor.line - b.anchor.line,
  );
  for (const [shared, twins] of groupBy(oldFirst, ({ finding }) => finding.fingerprint)) {
    const earlier = groupBy(oldTwins.get(shared) ?? [], scopeOf);
    for (const [scope, neighbours] of groupBy(twins, scopeOf)) {
      for (const [index, sighting] of neighbours.entries()) {
        if (!fresh.has(sighting)) continue;
        const { suppressed = suppress.has(shared), ...finding } = sighting.finding;
        const isMeant = earlier.size === 0 || index < (earlier.get(scope)?.length ?? 0);
        const fingerprint = fingerprintOf(finding.rule, sighting.file, shared, scope, index);
        named.set(sighting.finding, { ...finding, fingerprint, ...(suppressed && isMeant && { suppressed: true }) });
      }
    }
  }
  return named;
}
