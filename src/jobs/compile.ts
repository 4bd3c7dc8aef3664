import { resolve } from "node:path";
import type * as z from "zod";
import { isRecord } from "../contract/json.js";
import { LITERAL } from "../lead/interpreter.js";
import type { Job, UserCheck, Worker } from "../lead/job.js";
import { Mistakes, parseOrThrow } from "../material/mistake.js";
import { outputFromZod } from "../validator/output.js";
import { compileWorker, type WorkerCode } from "./compile-worker.js";
import type { JobDefinition, WorkerDefinition } from "./definition.js";
import type { JobParts, Sliced, SlicerInputs } from "./parts.js";
import { type JobData, jobSchema, type WorkerData } from "./schema.js";

type SliceFunction = Extract<JobDefinition["slices"], (...args: never[]) => unknown>;

/** Checks a definition, and makes it ready to run. `exclude` names folders that are never input. */
export async function compile(definition: JobDefinition, parts: JobParts, exclude: string[] = []): Promise<Job> {
  const { directory: base = ".", slices, workers: defined, ...rest } = definition;
  const directory = resolve(base);
  const sliceFunction = typeof slices === "function" ? slices : undefined;
  const split = Array.isArray(defined) ? defined.map(separateCode) : [];
  const plain = {
    version: 1,
    ...rest,
    slices: sliceFunction ? undefined : slices,
    workers: Array.isArray(defined) ? split.map(({ data }) => data) : defined,
  };
  const data = parseOrThrow(jobSchema, plain);
  const workers = await Promise.all(
    data.workers.map((worker, index) => compileWorker(worker, split[index]?.code ?? { checks: [] }, index)),
  );
  checkConditions(data, workers);
  const sliced = await slicerFor(data, parts, { workers, cwd: directory, exclude }, sliceFunction);
  const { summary } = data;
  const has_code = Boolean(sliceFunction) || split.some(({ code }) => code.output || code.checks.length > 0);
  return {
    name: data.name,
    ...sliced,
    workers: inStages(sliced.workers),
    layeredImages: parts.layeredImages,
    plan: data.plan ? parts.planPrompt : undefined,
    summarise: summary === undefined ? undefined : (...what) => parts.summarise(summary, ...what),
    budget: data.budget,
    recovery: data.recovery,
    straggler_seconds: data.straggler_seconds,
    fail_on: data.fail_on,
    stored: { definition: plain, directory, has_code },
  };
}

/** What is left is plain data, which one schema checks for files and the library alike, and which a run can store. */
function separateCode(worker: WorkerDefinition): { data: unknown; code: WorkerCode } {
  if (!isRecord(worker as unknown)) return { data: worker, code: { checks: [] } };
  const { output, checks } = worker;
  const type = isRecord(output) && "_zod" in output ? (output as unknown as z.core.$ZodType) : undefined;
  const functions = Array.isArray(checks) ? checks.filter((check) => typeof check === "function") : [];
  const data = {
    ...worker,
    output: type ? outputFromZod(type).schema : output,
    checks: functions.length > 0 ? checks?.filter((check) => typeof check !== "function") : checks,
  };
  return { data, code: { output: type, checks: functions as UserCheck[] } };
}

/** A condition on a field that no result has would switch its worker off in silence. */
function checkConditions(data: JobData, workers: readonly Worker[]): void {
  for (const [index, { when }] of data.workers.entries()) {
    for (const [name, field = ""] of Object.keys(when).map((key) => key.split("."))) {
      const properties = workers.find(({ contract }) => contract.worker === name)?.output?.schema.properties;
      if (!isRecord(properties) || Object.hasOwn(properties, field)) continue;
      const message = `The output of "${name}" has no field "${field}". It has: ${Object.keys(properties).join(", ")}`;
      throw new Mistakes([{ path: ["workers", index, "when"], message }]);
    }
  }
}

/** Orders workers so that each comes after those that it waits for. */
function inStages(workers: readonly Worker[]): Worker[] {
  const ordered = new Set<Worker>();
  const named = (name: string) => workers.find(({ contract }) => contract.worker.toLowerCase() === name.toLowerCase());

  function place(worker: Worker, waiting: readonly string[]): void {
    const name = worker.contract.worker;
    const mistake = (field: string, message: string) =>
      new Mistakes([{ path: ["workers", workers.indexOf(worker), field], message }]);
    if (named(name) !== worker) throw mistake("name", `Another worker is already named "${name}"`);
    if (waiting.includes(name))
      throw mistake("after", `These form a cycle: ${[...waiting.slice(waiting.indexOf(name)), name].join(" after ")}`);
    if (ordered.has(worker)) return;
    for (const wanted of worker.after) {
      const earlier = named(wanted);
      if (earlier?.contract.worker !== wanted) throw mistake("after", `There is no worker named "${wanted}"`);
      place(earlier, [...waiting, name]);
    }
    ordered.add(worker);
  }

  for (const worker of workers) place(worker, []);
  return [...ordered];
}

async function slicerFor(
  data: JobData,
  parts: JobParts,
  { workers, cwd, exclude }: Omit<SlicerInputs, "paths">,
  sliceFunction: SliceFunction | undefined,
): Promise<Sliced> {
  const { inputs, ignore, slices } = data;
  if (inputs.length === 0 && slices.by !== "change")
    throw new Mistakes([{ path: ["inputs"], message: "Name at least one file or folder" }]);
  if (ignore.length > 0 && slices.by === "signal") {
    throw new Mistakes([
      { path: ["ignore"], message: `Slices by ${slices.by} take no ignore patterns; narrow the inputs instead` },
    ]);
  }
  if (slices.by === "signal") return parts.bySignal(slices, { paths: inputs, workers, cwd, exclude });
  if (slices.by === "change") return parts.byChange(slices, { paths: inputs, ignore, workers, cwd, exclude });
  const { fileSlicer } = await import("./files/index.js");
  const windows = data.workers.some(needsWindows);
  const slicer = fileSlicer({
    windows,
    inputs,
    cwd,
    exclude,
    ignore,
    ignoreFiles: data.ignore_files,
    slices: sliceFunction ?? slices,
  });
  return { slicer, interpreter: LITERAL, workers };
}

/** A command in a workspace needs no text, unless its slices are matched by their files or a reviewer reads them. */
function needsWindows({ command, workspace, match, second_opinion }: WorkerData): boolean {
  return !command || !workspace || match !== undefined || second_opinion !== false;
}
