// Also the entry of a bundle of its own: to load all the commands takes longer than to scan a small log.
import { type TriageOptions, triageJob } from "../apps/triage/index.js";
import type { JobDefinition } from "../jobs/definition.js";
import { dryRun } from "../library/run.js";
import { interruptible } from "./interrupt.js";
import { type OptionFlags, optionsFrom } from "./options.js";
import { type OutputFlags, printDryRun } from "./outputs.js";

type Flags = OptionFlags & OutputFlags;

export async function dryRunCommand(job: JobDefinition, flags: Flags): Promise<number> {
  const options = await optionsFrom(flags);
  return interruptible(async (signal) => {
    printDryRun(await dryRun(job, { ...options, signal }), flags);
    return 0;
  });
}

export function scanCommand(paths: string[], flags: Flags & Omit<TriageOptions, "paths">): Promise<number> {
  return dryRunCommand(triageJob({ ...flags, paths }), flags);
}
