// What a caller gets back. It lands in another model's context, so it is small, and the rest stays in the record.

import * as z from "zod";
import { exitCodeOf, type RunResult } from "../contract/result.js";
import { SEVERITIES } from "../contract/severity.js";
import { clip, printable } from "../contract/text.js";
import { change } from "../contract/tree.js";
import { coverageSentence, placeOf } from "../report/coverage.js";
import { openFindings, unreadOf } from "../report/outline.js";

const MAX_CHARS = { findings: 24_000, results: 24_000, otherList: 4000, text: 600, summary: 4000, output: 8000 };
const MAX_CITATIONS = 10;

const task = { task_id: z.string(), place: z.string() };

export const replySchema = z.object({
  run_id: z.string(),
  parent_run_id: z.string().nullable(),
  status: z.enum(["complete", "incomplete", "interrupted"]),
  failed: z
    .boolean()
    .describe(
      "A command did not exit 0, or some finding is as severe as the job's limit. False says little unless it is complete.",
    ),
  likely_cause: z
    .object({ file: z.string(), line: z.number(), text: z.string() })
    .nullable()
    .optional()
    .describe("For logs: the line that the scan chose, with no model, or null if nothing is wrong."),
  summary: z.string(),
  findings: z
    .array(
      z.object({
        severity: z.enum(SEVERITIES),
        rule: z.string(),
        finding: z.string(),
        citations: z.array(z.object({ file: z.string(), line: z.number(), text: z.string() })),
        fingerprint: z.string(),
        hint: z.literal(true).optional().describe("It does not count towards `failed`."),
      }),
    )
    .describe(
      "Worst first. The cited lines are the input's own; what a finding makes of them is a model's or an analyser's opinion.",
    ),
  results: z.array(z.object({ ...task, result: z.unknown() })).describe("Accepted results, for the operator's jobs."),
  command: z
    .object({ exit_code: z.number().nullable(), stdout: z.string(), stderr: z.string() })
    .optional()
    .describe(
      "For exec: how the command ended, and the end of each output, redacted. 124 is a timeout, and 137 lack of memory.",
    ),
  changes: z.array(change).optional().describe("For exec: the files that changed in the copy."),
  not_accepted: z.array(z.object({ ...task, reason: z.string() })),
  disagreements: z.array(z.string()),
  unread: z.array(z.object({ file: z.string(), reason: z.string() })),
  warnings: z.array(z.string()),
  coverage: z.string(),
  omitted: z.record(z.string(), z.number()).describe("How many entries of each list did not fit. The record has them."),
  directory: z.string().describe("Where the run is recorded."),
  digest: z.string().describe("For `porthole runs verify --digest`."),
});

export type Reply = z.infer<typeof replySchema>;

export function replyFor(run: RunResult, directory: string, withResults: boolean): Reply {
  const places = new Map(run.slices.map((slice) => [slice.slice_id, short(placeOf(slice))]));
  const tasks = run.results.map((task) => ({ ...task, place: places.get(task.slice_id) ?? "" }));
  const { likely_cause } = run;
  const omitted: Reply["omitted"] = {};

  function fit<Entry>(list: string, entries: Entry[], maxChars = MAX_CHARS.otherList): Entry[] {
    let chars = 0;
    const kept = entries.filter((entry) => {
      const size = JSON.stringify(entry).length;
      const fits = chars + size <= maxChars;
      if (fits) chars += size;
      return fits;
    });
    if (kept.length < entries.length) omitted[list] = entries.length - kept.length;
    return kept;
  }

  const findings = openFindings(run).map(({ severity, rule, finding, citations, fingerprint, hint }) => ({
    severity,
    rule: short(rule),
    finding: short(finding),
    citations: citations
      .slice(0, MAX_CITATIONS)
      .map(({ file, line, text }) => ({ file: short(file), line, text: short(text) })),
    fingerprint,
    ...(hint && { hint }),
  }));
  const results = tasks
    .filter(({ accepted }) => withResults && accepted)
    .map(({ task_id, place, result }) => ({ task_id, place, result }));
  const refused = tasks.flatMap(({ task_id, place, reason }) =>
    reason === null ? [] : [{ task_id, place, reason: short(reason) }],
  );
  const disagreements = run.disagreements.map(({ slice_id, positions }) =>
    short(`${places.get(slice_id)}: ${positions.map(({ by, says }) => `${by}: ${says}`).join("; ")}`),
  );
  const { command, changes } = (["exec", "workspace"].includes(run.job) && !withResults && run.results[0]) || {};
  const unread = unreadOf(run).map(({ file, reason }) => ({ file: short(file), reason: short(reason) }));

  return {
    run_id: run.run_id,
    parent_run_id: run.parent_run_id,
    status: run.status,
    failed: exitCodeOf(run) === 1 || (command !== undefined && command.exit_code !== 0),
    likely_cause: likely_cause && { ...likely_cause, file: short(likely_cause.file), text: short(likely_cause.text) },
    summary: clip(printable(run.summary), MAX_CHARS.summary),
    findings: fit("findings", findings, MAX_CHARS.findings),
    results: fit("results", results, MAX_CHARS.results),
    ...(command && { command: { ...command, stdout: endOf(command.stdout), stderr: endOf(command.stderr) } }),
    ...(changes && {
      changes: fit(
        "changes",
        changes.map((one) => ({ ...one, path: short(one.path) })),
      ),
    }),
    not_accepted: fit("not_accepted", refused),
    disagreements: fit("disagreements", disagreements),
    unread: fit("unread", unread),
    warnings: fit("warnings", [...run.warnings, ...run.notes].map(short)),
    coverage: coverageSentence(run),
    omitted,
    directory,
    digest: run.digest,
  };
}

export function endOf(output: string): string {
  const cut = output.length > MAX_CHARS.output ? "[the start is left out]\n" : "";
  return cut + output.slice(-MAX_CHARS.output).split("\n").map(printable).join("\n");
}

export function short(text: string): string {
  return clip(printable(text), MAX_CHARS.text);
}
