import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { RunResult } from "../contract/result.js";
import type { WorkerDefinition } from "../jobs/definition.js";
import { compileJob } from "../library/compile.js";
import { type RunOptions, runCompiled } from "../library/run.js";

/** One worker with one try, on a slice of its own. */
export interface Trial extends WorkerDefinition {
  /** A program that speaks to the lead in the worker's place. */
  impostor?: string[];
  /** Files of the folder that its slice also holds. */
  files?: string[];
}

/** Runs trials the way any job runs. Each gets a one-line window, NAME.txt, which is written to `directory`. */
export async function runTrials(
  trials: readonly Trial[],
  directory: string,
  { signal, onEvent, ...options }: RunOptions,
): Promise<RunResult> {
  await Promise.all(trials.map(({ name }) => writeFile(join(directory, `${name}.txt`), `The window of ${name}.\n`)));
  const slices = trials.map(({ name, files = [] }) => [`${name}.txt`, ...files]);
  const job = await compileJob({
    name: "isolation",
    directory,
    inputs: slices.flat(),
    slices: { by: "list", list: slices.map((files) => files.map((file) => ({ file }))) },
    workers: trials.map(({ impostor, files: _, ...worker }) => ({
      ...(impostor && { task: "Misbehave.", output: { type: "object" } }),
      ...worker,
      match: { files: [`${worker.name}.txt`] },
      on_failure: "fail",
    })),
  });
  for (const { contract } of job.workers) {
    if (contract.kind === "model") contract.impostor = trials.find(({ name }) => name === contract.worker)?.impostor;
  }
  return runCompiled(job, { ...options, cache: false, maxEscalations: 0 }, { signal, onEvent });
}
