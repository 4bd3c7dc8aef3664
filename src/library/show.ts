import type { RunResult } from "../contract/result.js";
import { jobSchema } from "../jobs/schema.js";
import { consolidate } from "../lead/consolidate.js";
import { LITERAL } from "../lead/interpreter.js";
import { numberSlices, summarise } from "../lead/slices.js";
import { lastingOptions } from "../options/settings.js";
import { type RunState, resultsIn, stateOf } from "../runs/list.js";
import { type Manifest, readManifest, readResult, readSlicing, readTrace, unlessDamaged } from "../runs/read.js";
import { eventsOf, TRACE_FILE, type Trace } from "../runs/trace.js";
import { type TaskNode, treeOf } from "../runs/tree.js";
import { compileJob, storedDefinition } from "./compile.js";

interface ShownRun extends RunResult {
  state: RunState;
  tree: TaskNode[];
}

/** A stored run's result and its tasks. A run with no sound result is told from its trace. */
export async function showRun(directory: string): Promise<ShownRun> {
  const manifest = readManifest(directory);
  const trace = readTrace(directory);
  const damage = trace.breaks.map((reason) => `${TRACE_FILE} ${reason}`);
  const stored = unlessDamaged(
    () => readResult(directory, trace),
    ({ file, reason }) => damage.push(`${file} ${reason}`),
  );
  const state = damage.length > 0 ? "damaged" : stateOf(directory, stored);
  const result = stored ?? (await resultSoFar(directory, manifest, trace, state));
  const alarms = damage.map((what) => `The record is damaged: ${what}. \`porthole runs verify\` checks all of it.`);
  return { ...result, warnings: [...alarms, ...result.warnings], state, tree: treeOf(trace) };
}

async function resultSoFar(directory: string, manifest: Manifest, trace: Trace, state: RunState): Promise<RunResult> {
  const slicing = readSlicing(directory);
  const slices = numberSlices(slicing);
  const results = resultsIn(trace);
  const { suppress = [], parentRunId = null, failOn } = lastingOptions(manifest.options);
  const { name, fail_on } =
    jobSchema.pick({ name: true, fail_on: true }).loose().safeParse(manifest.job.definition).data ?? {};
  // A job that had code in it may not be whole without that.
  const job = await compileJob(storedDefinition(manifest)).catch(() => ({
    interpreter: LITERAL,
    workers: [],
  }));
  const floor = failOn ?? fail_on ?? "none";
  const calls = eventsOf(trace, "model-call");
  const since = eventsOf(trace, "run-started").at(-1)?.time ?? manifest.started;
  return {
    format: 1,
    run_id: manifest.run_id,
    parent_run_id: parentRunId,
    job: name ?? "job",
    status: "interrupted",
    fail_on: floor === "none" ? null : floor,
    summary: `This run is ${state}, so it has no summary. What follows is from its trace.`,
    ...(await consolidate(job, slicing, results, suppress)),
    likely_cause: slicing.likely_cause,
    slices: summarise(slices),
    results,
    inputs: slicing.inputs,
    unread: slicing.unread,
    notes: slicing.notes ?? [],
    warnings: [...new Set(eventsOf(trace, "warning").map(({ message }) => message))],
    usage: {
      calls: calls.length,
      prompt_tokens: calls.reduce((sum, call) => sum + call.prompt_tokens, 0),
      output_tokens: calls.reduce((sum, call) => sum + call.output_tokens, 0),
      ms: Date.parse(trace.events.at(-1)?.time ?? since) - Date.parse(since),
    },
    digest: trace.digest ?? "",
  };
}
