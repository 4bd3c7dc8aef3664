// What triage gives to any job: slices of logs, the plan and the summary. The heavy parts load when they are used.

import type { JobParts } from "../../jobs/parts.js";
import { briefly } from "./explain/brief.js";
import { logInterpreter } from "./explain/interpreter.js";
import { PLAN_PROMPT } from "./explain/prompts.js";

export const triageParts: Pick<JobParts, "bySignal" | "planPrompt" | "summarise"> = {
  async bySignal(slices, { workers, ...inputs }) {
    const { logSlicer } = await import("./slicer.js");
    const { baseline, since, until, timezone, max_lines: maxLines, window_chars: windowChars } = slices;
    const slicer = logSlicer({ ...inputs, baseline, since, until, timezone, maxLines, windowChars });
    return { slicer: slices.brief ? briefly(slicer) : slicer, interpreter: logInterpreter, workers };
  },
  planPrompt: PLAN_PROMPT,
  summarise: async (...what) => (await import("./explain/summary.js")).summarise(...what),
};
