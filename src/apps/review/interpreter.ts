import { groupBy } from "../../contract/groups.js";
import type { Citation } from "../../contract/slice.js";
import { type Interpreter, LITERAL } from "../../lead/interpreter.js";
import { introduced, isEarlier } from "./introduced.js";

/** A finding about a change stands on a changed line, and counts only if the change introduced it. */
export const changeInterpreter: Interpreter = {
  refine(finding, slices) {
    const { windows = [] } = slices.get(finding.slice_id) ?? {};
    const isChanged = ({ file, line }: Citation) =>
      windows.some((window) => window.file === file && window.changed?.includes(line));
    const anchor = finding.citations.find(isChanged);
    return anchor ? { ...finding, citations: [...new Set([anchor, ...finding.citations])] } : finding;
  },
  sift: async (findings, { slices }) =>
    [...groupBy(findings, ({ slice_id }) => slice_id)].flatMap(([id, own]) =>
      introduced(own, slices.get(id ?? "")?.tree),
    ),
  unread: (run) =>
    run.results.flatMap((task) =>
      LITERAL.unread({ ...run, results: [task] }).filter(
        ({ file }) => !isEarlier(file, run.slices.get(task.slice_id)?.tree),
      ),
    ),
};
