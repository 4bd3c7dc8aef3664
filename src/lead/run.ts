import { statusOf } from "../contract/coverage.js";
import { groupBy } from "../contract/groups.js";
import { isRecord } from "../contract/json.js";
import type { Finding, RunResult, TaskResult } from "../contract/result.js";
import { SEVERITIES } from "../contract/severity.js";
import type { Slicing } from "../contract/slice.js";
import { plural, printable } from "../contract/text.js";
import { claimsIn } from "../validator/claims.js";
import { consolidate } from "./consolidate.js";
import type { RunContext } from "./context.js";
import { dispatch } from "./dispatch.js";
import type { Job } from "./job.js";
import { dropHintsWithNoModel } from "./needed-models.js";
import { firstWorkers, numberSlices, type Slices, summarise, unreadReserve } from "./slices.js";

/** A result before the record has vouched for it. */
export type UnsealedResult = Omit<RunResult, "digest">;

/** Takes sliced inputs to a result: dispatch, consolidate, sum up. */
export async function lead(context: RunContext, slicing: Slicing): Promise<RunResult> {
  await dropHintsWithNoModel(context, slicing);
  announceRun(context, slicing);
  const hasWork = slicing.slices.some((slice) => firstWorkers(context.job, slice) > 0);
  const results = hasWork ? await dispatch(context, numberSlices(slicing), slicing.inputs) : [];
  return concludeRun(context, slicing, results);
}

export function announceRun(context: RunContext, slicing: Slicing): void {
  const { job, record } = context;
  const { id: run_id, directory, resumed, files } = record;
  const counts = { slices: slicing.slices.length, tasks: tasksOwed(job, slicing) };
  context.emit({
    type: "run-started",
    run_id,
    job: job.name,
    directory,
    resumed,
    ...counts,
    files,
    ...likely(slicing),
  });
}

/** Makes the result, lets `amend` have the last word on it, and seals the record. */
export async function concludeRun(
  context: RunContext,
  slicing: Slicing,
  results: TaskResult[],
  amend = (result: UnsealedResult): UnsealedResult => result,
): Promise<RunResult> {
  const { job, settings, record } = context;
  const slices = numberSlices(slicing);
  context.throwIfFailed();
  const hinters = job.workers.filter(({ hint }) => hint).map(({ contract }) => contract.worker);
  const { findings, disagreements } = await consolidate(job, slicing, results, settings.suppress);
  const open = findings.filter(({ suppressed }) => !suppressed);

  const failOn = settings.failOn ?? job.fail_on ?? "none";
  const unread = [
    ...slicing.unread.filter(({ file }) => !context.unread.has(file)),
    ...context.unread.values(),
    ...job.interpreter.unread({ slices, workers: job.workers, results, failOn }),
  ];
  const isDone =
    hasEveryResult(job, slices, results) && results.every((task) => isSettled(task) || hinters.includes(task.worker));
  const status = statusOf(isDone, unread);
  const outcome = { slicing, results, findings: open, tally: tally(open, results, status === "complete") };
  const { summary, ...settled } = (await job.summarise?.(context, outcome)) ?? { summary: outcome.tally };
  context.throwIfFailed();

  const result: UnsealedResult = {
    format: 1,
    run_id: record.id,
    parent_run_id: settings.parentRunId ?? null,
    job: job.name,
    status: context.interrupted ? "interrupted" : status,
    fail_on: failOn === "none" ? null : failOn,
    ...likely(slicing),
    ...settled,
    summary: slicing.hidden && open.length === 0 ? `${summary} ${printable(slicing.hidden)}` : summary,
    findings,
    disagreements,
    slices: summarise(slices),
    results,
    inputs: slicing.inputs,
    unread: [...unread, ...unreadReserve(slices, results)],
    notes: slicing.notes ?? [],
    warnings: [...context.warnings],
    usage: { ...record.usage, ms: Date.now() - context.startedMs },
  };
  return record.finish(amend(result), (event) => {
    context.emit(event);
    context.throwIfFailed();
  });
}

function tasksOwed(job: Job, { slices }: Slicing): number {
  return slices.reduce((sum, slice) => sum + (slice.reserve ? 0 : firstWorkers(job, slice)), 0);
}

/** It counts for each slice, since later stages and split windows give one slice more results than it is owed. */
function hasEveryResult(job: Job, slices: Slices, results: readonly TaskResult[]): boolean {
  const bySlice = groupBy(results, ({ slice_id }) => slice_id);
  return [...slices].every(
    ([id, slice]) => slice.reserve || (bySlice.get(id)?.length ?? 0) >= firstWorkers(job, slice),
  );
}

function likely({ likely_cause }: Slicing): Pick<RunResult, "likely_cause"> {
  return likely_cause === undefined ? {} : { likely_cause };
}

/** The summary that needs no model. */
function tally(findings: readonly Finding[], results: readonly TaskResult[], complete: boolean): string {
  const counts = SEVERITIES.toReversed().flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [`${count} ${severity}`] : [];
  });
  if (counts.length > 0) return `${plural(findings.length, "finding")}: ${counts.join(", ")}.`;
  const seeksFindings = ({ result }: TaskResult) =>
    result === null ||
    (isRecord(result) && "findings" in result) ||
    claimsIn(result).some(({ finding }) => finding !== undefined);
  if (complete && results.every(seeksFindings)) return "Nothing found.";
  const accepted = `${results.filter(({ accepted }) => accepted).length} of ${plural(results.length, "result")} accepted`;
  return complete ? `${accepted}.` : `Incomplete: ${accepted}, and no findings so far.`;
}

/** A swarm that went on without a straggler did as its job asked. */
function isSettled({ accepted, attempts }: TaskResult): boolean {
  return accepted || attempts.at(-1)?.cause === "straggler";
}
