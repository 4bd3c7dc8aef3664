// What review gives to any job: slices of a change.
import type { JobParts } from "../../jobs/parts.js";
import { needsOf, onOwnSlices } from "./change-workers.js";

export const reviewParts: Pick<JobParts, "byChange"> = {
  async byChange({ diff, window_chars: windowChars }, { workers, ...inputs }) {
    const { changeSlicer } = await import("./changes/index.js");
    return {
      workers: onOwnSlices(workers),
      slicer: changeSlicer({ ...needsOf(workers), ...inputs, diff, windowChars }),
    };
  },
};
