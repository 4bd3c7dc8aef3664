import { reviewParts } from "../apps/review/job-parts.js";
import { triageParts } from "../apps/triage/job-parts.js";
import { compile } from "../jobs/compile.js";
import type { JobDefinition } from "../jobs/definition.js";
import type { Job } from "../lead/job.js";
import type { Manifest } from "../runs/read.js";

/** Compiles a job with all that the applications offer to it. `exclude` names folders that are never input. */
export function compileJob(definition: JobDefinition, exclude: string[] = []): Promise<Job> {
  return compile(definition, { ...triageParts, ...reviewParts }, exclude);
}

/** The job of a stored run, with its paths relative to where that began. */
export function storedDefinition({ job }: Manifest): JobDefinition {
  return { ...(job.definition as unknown as JobDefinition), directory: job.directory };
}
