import { dirname, resolve } from "node:path";
import { PortholeError } from "../contract/errors.js";
import type { JobDefinition } from "../jobs/definition.js";
import { jobSchema } from "../jobs/schema.js";
import { readDocument } from "../material/document.js";
import { Mistakes, parseOrThrow } from "../material/mistake.js";
import { compileJob } from "./compile.js";

/** Reads a job file, in YAML or JSON. Any mistake in it is reported now, with its line. */
export function loadJob(path: string): Promise<JobDefinition> {
  return readDocument(path, async (data) => {
    const { $schema: _, ...job } = parseOrThrow(jobSchema, data);
    const definition = { ...job, directory: dirname(resolve(path)) };
    await compileJob(definition).catch((error: unknown) => {
      if (error instanceof Mistakes || !(error instanceof PortholeError)) throw error;
      // Only a slicer refuses its settings in words of its own.
      throw new Mistakes([{ path: ["slices"], message: `${error.message} ${error.remedy}` }]);
    });
    return definition;
  });
}
