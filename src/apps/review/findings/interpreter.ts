import picomatch from "picomatch";
import type { Citation } from "../../../contract/slice.js";
import type { Interpreter } from "../../../lead/interpreter.js";
import { withoutEchoes } from "./echoes.js";
import { sift } from "./sift.js";
import { unreadByAnalysers } from "./unread.js";

/** A finding about a change stands on a changed line, and counts only if the change introduced it. */
export function changeInterpreter(excludedRules: readonly string[] = []): Interpreter {
  const isExcluded = ruleMatcher(excludedRules);
  return {
    refine(finding, slices) {
      const { windows = [] } = slices.get(finding.slice_id) ?? {};
      const isChanged = ({ file, line }: Citation) =>
        windows.some((window) => window.file === file && window.changed?.includes(line));
      const anchor = finding.citations.find(isChanged);
      return anchor ? { ...finding, citations: [...new Set([anchor, ...finding.citations])] } : finding;
    },
    async sift(findings, run) {
      const wanted = findings.filter(({ rule }) => !isExcluded(rule));
      return withoutEchoes(await sift(wanted, run));
    },
    unread: unreadByAnalysers,
  };
}

export function ruleMatcher(patterns: readonly string[] = []): (rule: string) => boolean {
  return picomatch([...patterns], { bash: true, nonegate: true });
}
