import { type Interpreter, LITERAL } from "../../../lead/interpreter.js";
import { citationsFor } from "../../../validator/support.js";

/** A finding about a log stands on the line that says it, has that line's time, and names the slices of its request. */
export const logInterpreter: Interpreter = {
  ...LITERAL,
  refine(finding, slices) {
    const slice = slices.get(finding.slice_id);
    const logs = slice?.windows.filter(({ signals }) => signals) ?? [];
    const citations = logs.length > 0 ? citationsFor(finding.finding, finding.citations, logs) : finding.citations;
    const [first] = citations;
    const time = logs.find(({ file }) => file === first?.file)?.times?.[first?.line ?? 0] ?? slice?.time;
    const related = [...slices]
      .filter(([, other]) => other !== slice && other.traces?.some((id) => slice?.traces?.includes(id)))
      .map(([id]) => id);
    return { ...finding, citations, ...(time && { time }), ...(related.length > 0 && { related }) };
  },
};
