import { type ReviewOptions, type RunSettings, reviewJob } from "../apps/review/index.js";
import { type TriageOptions, triageJob } from "../apps/triage/index.js";
import { PortholeError } from "../contract/errors.js";
import { exitCodeOf, type RunResult } from "../contract/result.js";
import type { JobDefinition } from "../jobs/definition.js";
import { loadJob } from "../library/load.js";
import { checkReports } from "../library/reports.js";
import { type RunOptions, resume, run } from "../library/run.js";
import { Progress } from "../report/progress.js";
import { openBaseline } from "./baseline.js";
import { dryRunCommand } from "./dry-run.js";
import { interruptible } from "./interrupt.js";
import { type OptionFlags, optionsFrom, type ReviewFlags, reviewOptionsFrom } from "./options.js";
import { type FilesOutFlags, type OutputFlags, printResult } from "./outputs.js";
import type { WorkspaceFlags } from "./workspace-flags.js";

type JobFlags = OptionFlags & OutputFlags & FilesOutFlags & { dryRun?: boolean };

export function triageCommand(paths: string[], flags: JobFlags & Omit<TriageOptions, "paths">): Promise<number> {
  return start(triageJob({ ...flags, paths }), flags);
}

export async function reviewCommand(
  paths: string[],
  flags: JobFlags &
    ReviewFlags &
    WorkspaceFlags &
    Pick<ReviewOptions, "diff" | "secondOpinion"> & { writeBaseline?: string },
): Promise<number> {
  const { diff, secondOpinion, writeBaseline: baseline } = flags;
  const options = { ...(await reviewOptionsFrom(flags)), paths, diff, secondOpinion, run: runSettingsFrom(flags) };
  if (baseline === undefined) return start(reviewJob(options), flags);
  // A hint fails no review, so a baseline has no use for one.
  const modelFindings = options.modelFindings ?? (options.analysers === "none" ? "block" : "off");
  const accept = await openBaseline(baseline);
  return follow(flags, (given) => run(reviewJob({ ...options, modelFindings }), given), accept);
}

function runSettingsFrom(flags: JobFlags & ReviewFlags & WorkspaceFlags): RunSettings | undefined {
  const { image, env, memory, timeout, service, compose, allowHost } = flags;
  if (flags.run) return { image, env, memoryMb: memory, timeoutSeconds: timeout };
  const given = Object.entries({ image, env, memory, timeout, service, compose, "allow-host": allowHost });
  const [stray] = given.find(([, value]) => value !== undefined) ?? [];
  if (stray === undefined) return undefined;
  throw new PortholeError("usage", `--${stray} is for a review that runs the change.`, "Add --run, or leave it out.");
}

export async function runCommand(path: string, flags: JobFlags): Promise<number> {
  return start(await loadJob(path), flags);
}

export function resumeCommand(name: string | undefined, flags: JobFlags): Promise<number> {
  return follow(flags, (options) => resume(name, options));
}

function start(job: JobDefinition, flags: JobFlags): Promise<number> {
  return flags.dryRun ? dryRunCommand(job, flags) : follow(flags, (options) => run(job, options));
}

async function follow(
  flags: JobFlags,
  begin: (options: RunOptions) => Promise<RunResult>,
  conclude: (result: RunResult) => number = exitCodeOf,
): Promise<number> {
  const options = await optionsFrom(flags);
  const { out, patch } = flags;
  checkReports(flags);
  return interruptible(async (signal) => {
    const progress = new Progress(process.stderr, process.env);
    const result = await begin({ ...options, out, patch, signal, onEvent: (event) => progress.show(event) }).finally(
      () => progress.end(),
    );
    await printResult(result, progress.directory, flags);
    return conclude(result);
  });
}
