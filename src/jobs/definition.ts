import type * as z from "zod";
import type { TaskResult } from "../contract/result.js";
import type { FileSlices } from "../slicers/files/index.js";
import type { NAMED_OUTPUTS } from "../validator/output.js";
import type { jobSchema, workerSchema } from "./schema.js";

type JobFile = z.input<typeof jobSchema>;
type WorkerFile = z.input<typeof workerSchema>;

/** A job file's fields, some of which may be code. */
export interface JobDefinition<Workers extends WorkerDefinition[] = WorkerDefinition[]>
  extends Omit<JobFile, "$schema" | "version" | "slices" | "workers"> {
  version?: 1;
  /** What paths are relative to. The default is the working directory. */
  directory?: string;
  slices?: JobFile["slices"] | Extract<FileSlices, (...args: never[]) => unknown>;
  workers: Workers;
}

export interface WorkerDefinition extends Omit<WorkerFile, "output" | "checks"> {
  output?: WorkerFile["output"] | z.core.$ZodType;
  checks?: ({ command: string[] } | CheckFunction)[];
}

/** Gives the reason to reject a result that has passed the validator. Annotate `result` with your output's type. */
export type CheckFunction = (result: never) => string | undefined | Promise<string | undefined>;

/** A worker's entry in `results`, typed by its output and told from the others by its name. */
export type ResultOf<Worker> = Worker extends { name: infer Name extends string }
  ? TaskResult<OutputOf<Worker>, Name>
  : never;

type OutputOf<Worker> = Worker extends { output: infer Output }
  ? Output extends keyof typeof NAMED_OUTPUTS
    ? z.output<(typeof NAMED_OUTPUTS)[Output]>
    : Output extends z.core.$ZodType
      ? z.output<Output>
      : unknown
  : Worker extends { command: unknown }
    ? { stdout: string }
    : unknown;
