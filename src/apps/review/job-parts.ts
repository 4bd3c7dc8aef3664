// What review gives to any job: slices of a change, and the analysers' image.
import type { JobParts } from "../../jobs/parts.js";
import { needsOf, onOwnSlices, runnerAmong } from "./change-workers.js";

export const reviewParts: Pick<JobParts, "byChange" | "layeredImages"> = {
  layeredImages: new Map([["analysers", async (...on) => (await import("./image.js")).analysersLayers(...on)]]),
  async byChange({ diff, window_chars: windowChars, ignore_rules, run }, { workers: all, ...inputs }) {
    const runner = run === undefined ? undefined : runnerAmong(all, run);
    const workers = all.filter((worker) => worker !== runner);
    const { changeSlicer } = await import("./changes/index.js");
    const { changeInterpreter } = await import("./findings/interpreter.js");
    const review = {
      workers: onOwnSlices(workers),
      interpreter: changeInterpreter(ignore_rules),
      slicer: changeSlicer({ ...needsOf(workers), ...inputs, diff, windowChars }),
    };
    if (!runner) return review;
    return (await import("./run/index.js")).withRun(review, runner, { diff, cwd: inputs.cwd, ignore_rules });
  },
};
