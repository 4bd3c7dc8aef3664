// What a job file can name, and an application supplies.
import type { LayeredImages } from "../backend/layers.js";
import type { RunContext } from "../lead/context.js";
import type { Job, Outcome, Summary, Worker } from "../lead/job.js";
import type { JobData } from "./schema.js";

export type SlicesBy<Kind> = Extract<JobData["slices"], { by: Kind }>;

export interface SlicerInputs {
  paths: string[];
  /** What `paths` are relative to. */
  cwd: string;
  /** Folders that are never input. */
  exclude: string[];
  workers: Worker[];
}

/** A slicer, what answers about its slices mean, and the job's workers as they are to meet its slices. */
export type Sliced = Pick<Job, "slicer" | "interpreter" | "workers">;

export interface JobParts {
  bySignal(slices: SlicesBy<"signal">, inputs: SlicerInputs): Promise<Sliced>;
  byChange(slices: SlicesBy<"change">, inputs: SlicerInputs & Pick<JobData, "ignore">): Promise<Sliced>;
  /** For a worker's `image`. */
  layeredImages: LayeredImages;
  /** For `plan: true`. */
  planPrompt: string;
  /** For `summary`, whose text is `subject`. */
  summarise(subject: string, context: RunContext, outcome: Outcome): Promise<Summary>;
}
