import type * as z from "zod";
import type { TaskResult } from "../contract/result.js";
import type { COMMAND_OUTPUTS, NAMED_OUTPUTS } from "../validator/output.js";
import type { FileSlices } from "./files/index.js";
import type { jobSchema, workerSchema } from "./schema.js";

type JobFile = z.input<typeof jobSchema>;
type WorkerFile = z.input<typeof workerSchema>;

/** Marks a job that asks for the option `install`. It is a symbol so that no file can: that opens the sandbox. */
export const INSTALL: unique symbol = Symbol("install");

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
type CheckFunction = (result: never) => string | undefined | Promise<string | undefined>;

/** A worker's entry in `results`, typed by its output and told from the others by its name. */
export type ResultOf<Worker> = Worker extends { name: infer Name extends string }
  ? TaskResult<OutputOf<Worker>, Name>
  : never;

type NamedOutputs<Worker> = Worker extends { command: unknown } ? typeof COMMAND_OUTPUTS : typeof NAMED_OUTPUTS;

type OutputOf<Worker> = Worker extends { output: infer Output }
  ? Output extends keyof NamedOutputs<Worker>
    ? z.output<NamedOutputs<Worker>[Output]>
    : Output extends z.core.$ZodType
      ? z.output<Output>
      : unknown
  : Worker extends { command: unknown }
    ? { stdout: string }
    : unknown;
