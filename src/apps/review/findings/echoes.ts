// One flaw is reported once. An analyser's finding says where the value does harm, so it is the one that stays.
import { groupBy } from "../../../contract/groups.js";
import type { Finding } from "../../../contract/result.js";
import { atLeast } from "../../../contract/severity.js";

const COMPARISONS = ["removed-validation", "removed-escape", "removed-defence", "unsafe-swap"];
/** How far below a lost defence the analyser's finding may be. */
const NEAR_LINES = 5;

export function withoutEchoes(findings: Finding[]): Finding[] {
  const analysed = findings.filter(({ slice_id, hint }) => slice_id !== null && !hint);
  const byFile = groupBy(analysed, ({ citations: [anchor] }) => anchor?.file);
  return findings.filter(({ rule, severity, slice_id, citations: [anchor] }) => {
    if (!anchor || slice_id !== null || !COMPARISONS.includes(rule)) return true;
    const isNear = (line = 0) => line >= anchor.line && line <= anchor.line + NEAR_LINES;
    return !byFile
      .get(anchor.file)
      ?.some((other) => atLeast(other.severity, severity) && isNear(other.citations[0]?.line));
  });
}
