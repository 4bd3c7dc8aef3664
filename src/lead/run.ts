import type { Finding, RunResult, TaskResult } from "../contract/result.js";
import { SEVERITIES } from "../contract/severity.js";
import type { Slicing } from "../contract/slice.js";
import { plural } from "../contract/text.js";
import { consolidate } from "./consolidate.js";
import type { Desk } from "./desk.js";
import { dispatch } from "./dispatch.js";
import { firstWorkers, numberSlices, summarise } from "./slices.js";
import { synthesise } from "./synthesis.js";

/** Takes sliced inputs to a result: dispatch, consolidate, sum up. */
export async function lead(desk: Desk, slicing: Slicing): Promise<RunResult> {
  const started = Date.now();
  const { job, settings, record } = desk;
  const slices = numberSlices(slicing);
  const tasks = slicing.slices.reduce((sum, slice) => sum + firstWorkers(job, slice), 0);
  const { id: run_id, directory, resumed, files } = record;
  desk.emit({ type: "run-started", run_id, job: job.name, directory, resumed, slices: slices.size, tasks, files });

  const results = slices.size > 0 ? await dispatch(desk, slices, slicing.inputs) : [];
  desk.throwIfFailed();
  const { findings, disagreements } = consolidate(results, slices, slicing.findings ?? [], settings.suppress);
  const open = findings.filter(({ suppressed }) => !suppressed);
  const written = await synthesise(desk, open);
  desk.throwIfFailed();

  const complete =
    results.length >= tasks && results.every(isSettled) && !slicing.unread.some(({ required }) => required);
  const failOn = settings.failOn ?? job.fail_on ?? "none";
  const result: Omit<RunResult, "digest"> = {
    format: 1,
    run_id,
    parent_run_id: settings.parentRunId ?? null,
    job: job.name,
    status: desk.interrupted ? "interrupted" : complete ? "complete" : "incomplete",
    fail_on: failOn === "none" ? null : failOn,
    summary: written ?? tally(open, results, complete),
    findings,
    disagreements,
    slices: summarise(slices),
    results,
    inputs: slicing.inputs,
    unread: slicing.unread,
    notes: slicing.notes ?? [],
    warnings: [...desk.warnings],
    usage: { ...record.usage, ms: Date.now() - started },
  };
  return record.finish(result, (event) => {
    desk.emit(event);
    desk.throwIfFailed();
  });
}

/** The summary that needs no model. */
function tally(findings: readonly Finding[], results: readonly TaskResult[], complete: boolean): string {
  const counts = SEVERITIES.toReversed().flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [`${count} ${severity}`] : [];
  });
  if (counts.length > 0) return `${plural(findings.length, "finding")}: ${counts.join(", ")}.`;
  const seeksFindings = ({ result }: TaskResult) => result === null || /"findings?":/.test(JSON.stringify(result));
  if (complete && results.every(seeksFindings)) return "Nothing found.";
  const accepted = `${results.filter(({ accepted }) => accepted).length} of ${plural(results.length, "result")} accepted`;
  return complete ? `${accepted}.` : `Incomplete: ${accepted}, and no findings so far.`;
}

/** A swarm that went on without a straggler did as its job asked. */
function isSettled({ accepted, attempts }: TaskResult): boolean {
  return accepted || attempts.at(-1)?.cause === "straggler";
}
