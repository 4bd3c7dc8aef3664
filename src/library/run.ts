import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { PortholeError } from "../contract/errors.js";
import { textForModel } from "../contract/folding.js";
import type { RunResult, SliceSummary } from "../contract/result.js";
import type { LikelyCause, Slicing } from "../contract/slice.js";
import { checkCaller, splitCaller } from "../jobs/caller.js";
import { INSTALL, type JobDefinition, type ResultOf, type WorkerDefinition } from "../jobs/definition.js";
import { consolidate } from "../lead/consolidate.js";
import type { Job } from "../lead/job.js";
import { modelCalls, numberSlices, sliceInputs, summarise } from "../lead/slices.js";
import type { WorkspaceRun } from "../lead/workspace-run.js";
import { hasTypedSecret, withheldVariables, withoutSecrets } from "../material/withheld.js";
import { lastingOptions, namesServer, type Options, type Settings, settingsFrom } from "../options/settings.js";
import { completed } from "../runs/completed.js";
import { resultsIn } from "../runs/list.js";
import { type Manifest, readManifest, readSlicing, readTrace } from "../runs/read.js";
import { RunRecord } from "../runs/record.js";
import { findRun } from "../runs/store.js";
import type { Caller, OpenBackend } from "../workspace/scope.js";
import { compileJob, storedDefinition } from "./compile.js";

export type RunOptions = Options & Caller;

interface BegunRun {
  job: Job;
  slicing: Slicing;
  settings: Settings;
  record: RunRecord;
  caller: Caller;
}

/** These bear on a result even when every slice has been accepted. */
const RESULT_OPTIONS = ["failOn", "suppress", "parentRunId", "synthesisModel"] as const;

/** What a run would read. Its `findings` are those that need no model. */
export interface DryRun extends Pick<RunResult, "format" | "job" | "findings" | "inputs" | "unread" | "notes"> {
  dry_run: true;
  /** One for each model on each slice. A job on logs lacks it, since its first answers decide what else is read. */
  model_calls?: number;
  /** `text` is what a model would read, redacted. */
  slices: (SliceSummary & { text: string })[];
  /** Of a job on logs. Null if nothing is wrong. */
  likely_cause?: LikelyCause | null;
}

/**
 * Runs a job to its end. A worker's failure is part of the result, and so is an abort once the inputs are sliced.
 * What stops the run itself, such as a missing input, engine or model, is thrown as a PortholeError.
 */
export async function run<const Workers extends WorkerDefinition[]>(
  definition: JobDefinition<Workers>,
  given: RunOptions = {},
): Promise<RunResult<ResultOf<Workers[number]>>> {
  const [caller, options] = splitCaller(askedBy(definition, given));
  const settings = settingsFrom(options);
  const job = await compileJob(definition, [settings.runsDir]);
  const result = await runCompiled(job, options, caller);
  return result as RunResult<ResultOf<Workers[number]>>;
}

/** For a job that no definition can describe, as that of the isolation probes, or a backend that no option names. */
export async function runCompiled(
  job: Job,
  options: Options,
  caller: Caller = {},
  backend?: OpenBackend,
): Promise<RunResult> {
  return conduct(await begin(job, options, caller), backend);
}

/** Starts a run whose holder opens the workspaces. `definition` describes them as `execJob` does; its command is not run. */
export async function startWorkspaceRun(
  name: string,
  definition: JobDefinition,
  given: RunOptions = {},
): Promise<WorkspaceRun> {
  const [caller, options] = splitCaller(askedBy(definition, given));
  const compiled = await compileJob({ ...definition, name }, [settingsFrom(options).runsDir]);
  const described = compiled.stored.definition as JobDefinition;
  const workers = described.workers.map(({ command: _, ...worker }) => worker);
  const job = { ...compiled, stored: { ...compiled.stored, definition: { ...described, workers }, lasting: true } };
  const { slicing, settings, record } = await begin(job, options, caller);
  const [{ RunContext }, { WorkspaceRun }] = await Promise.all([
    import("../lead/context.js"),
    import("../lead/workspace-run.js"),
  ]);
  return new WorkspaceRun(new RunContext(job, settings, record, caller), slicing);
}

function askedBy(definition: JobDefinition, given: RunOptions): RunOptions {
  return INSTALL in definition ? { ...given, install: true } : given;
}

/** Slices the inputs, and opens the run's record. */
async function begin(job: Job, options: Options, caller: Caller): Promise<BegunRun> {
  const settings = settingsFrom(options);
  const slicing = await sliceInputs(job, { maxSlices: settings.maxSlices, signal: caller.signal });
  checkCaller(caller, job, slicing);
  const definition = job.stored.definition as JobDefinition;
  const stored = {
    ...job.stored,
    definition: { ...definition, workers: definition.workers.map(withoutSecrets) },
    ...(definition.workers.some(hasTypedSecret) && { redacted: true }),
    ...(settings.install && { installs: true }),
  };
  const record = RunRecord.create(settings.runsDir, { job: stored, options: lastingOptions(options) }, slicing);
  return { job, slicing, settings, record, caller };
}

/** Slices the inputs, and stops there. It needs no engine and no model. */
export async function dryRun(
  definition: JobDefinition,
  { signal, ...options }: Options & Pick<Caller, "signal"> = {},
): Promise<DryRun> {
  const { runsDir, maxSlices, suppress } = settingsFrom(options);
  const job = await compileJob(definition, [runsDir]);
  const slicing = await sliceInputs(job, { maxSlices, signal });
  const { inputs, unread, notes = [], likely_cause } = slicing;
  const slices = numberSlices(slicing);
  const { findings } = await consolidate(job, slicing, [], suppress);
  return {
    format: 1,
    dry_run: true,
    job: job.name,
    ...(likely_cause === undefined ? { model_calls: modelCalls(job, slicing.slices) } : { likely_cause }),
    slices: summarise(slices).map((summary) => ({
      ...summary,
      text: slices.get(summary.slice_id)?.windows.map(textForModel).join("") ?? "",
    })),
    findings,
    inputs,
    unread,
    notes,
  };
}

/**
 * Finishes a run, given by its id or its directory, without redoing what was accepted. It takes over the first run's
 * options, but for those given here. A job that has code in it cannot be stored whole, so pass it again as `job`.
 * A complete run is given back as it is, with the digest that it had.
 */
export async function resume(
  name: string | undefined,
  given: RunOptions & { job?: JobDefinition } = {},
): Promise<RunResult> {
  const [caller, { job: definition, ...options }] = splitCaller(given);
  const directory = findRun(settingsFrom(options).runsDir, name);
  const manifest = readManifest(directory);
  if (manifest.job.lasting) {
    const message = `The run ${manifest.run_id} is of a lasting workspace, whose files and processes ended with it.`;
    throw new PortholeError("usage", message, "Start it again. `porthole runs show` and `verify` still read this one.");
  }
  const wantsFiles = (caller.out ?? caller.patch) !== undefined;
  if (wantsFiles && resultsIn(readTrace(directory)).some(({ accepted, changes }) => accepted && changes)) {
    const message = `The command of the run ${manifest.run_id} has finished, and a record keeps no files.`;
    throw new PortholeError("usage", message, "Start it again, with --out or --patch.");
  }
  const isNew = (key: keyof Options) =>
    options[key] !== undefined && !isDeepStrictEqual(options[key], manifest.options[key]);
  const done = !RESULT_OPTIONS.some(isNew) && completed(directory);
  if (done) {
    for (const event of done.events) caller.onEvent?.(event);
    return done.result;
  }
  if (manifest.job.has_code && !definition) {
    const remedy = "Resume it from the program that started it: resume(id, { job }).";
    throw new PortholeError("usage", `The run ${manifest.run_id} is of a job that has code in it.`, remedy);
  }
  const first = definition ?? storedDefinition(manifest);
  const job = await compileJob(first, [dirname(directory)]);
  const withheld = first.workers.flatMap(withheldVariables);
  if (manifest.job.redacted && !definition) withheld.push("a secret that was typed in a command");
  if (withheld.length > 0) {
    const message = `The run ${manifest.run_id} needs ${withheld.join(", ")}, and a record keeps no secrets.`;
    throw new PortholeError("usage", message, "Start it again.");
  }
  const stored = lastingOptions(manifest.options);
  const servers = namesServer(options) && { ollama: undefined, openai: undefined };
  const kubernetes = { ...stored.kubernetes, ...defined(options.kubernetes) };
  const settings = settingsFrom(askedBy(first, { ...stored, ...servers, ...defined(options), kubernetes }));
  const storedSlicing = readSlicing(directory);
  checkCanFinish(manifest, job, storedSlicing, settings);
  checkCaller(caller, job, storedSlicing);
  const { record, slicing } = RunRecord.reopen(directory);
  return conduct({ job, slicing, settings, record, caller });
}

/** Refuses to go on where the run would end as complete, with part of its work not done. */
function checkCanFinish(
  { run_id: runId, job: stored }: Manifest,
  job: Job,
  { slices }: Slicing,
  { install }: Settings,
): void {
  const names = job.workers.map(({ contract }) => contract.worker);
  const lost = slices.find(({ worker }) => worker !== undefined && !names.includes(worker))?.worker;
  if (lost !== undefined) {
    const message = `The run ${runId} has a slice for the worker "${lost}", which its job no longer has.`;
    throw new PortholeError("usage", message, "Check out the commit that it began on, or start it again.");
  }
  // A record cannot ask for an install, since that opens the sandbox.
  if (stored.installs && !install)
    throw new PortholeError("usage", `The run ${runId} installs its project's dependencies.`, "Add --install.");
}

function defined<Fields extends object>(fields: Fields | undefined): Partial<Fields> {
  return Object.fromEntries(Object.entries(fields ?? {}).filter(([, value]) => value !== undefined)) as Partial<Fields>;
}

async function conduct(
  { job, slicing, settings, record, caller }: BegunRun,
  backend?: OpenBackend,
): Promise<RunResult> {
  const [{ RunContext }, { lead }] = await Promise.all([import("../lead/context.js"), import("../lead/run.js")]);
  const context = new RunContext(job, settings, record, caller, backend);
  try {
    return await lead(context, slicing);
  } finally {
    await context.close();
  }
}
