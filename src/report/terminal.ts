import { relative } from "node:path";
import type { Cause, Finding, RunResult, TaskResult } from "../contract/result.js";
import type { Citation, Slicing } from "../contract/slice.js";
import { clip, plural, printable } from "../contract/text.js";
import { aroundCause, type Consequence, causeRows } from "./cause.js";
import { describeCoverage, placeOf, readSlices } from "./coverage.js";
import { changeLines, refusedLines } from "./effects.js";
import { fixSections } from "./fix.js";
import { listed } from "./listed.js";
import { CAVEAT, costOf, hasOwnOutput, openFindings, outputOf, unreadOf } from "./outline.js";
import { pathWord } from "./shell-word.js";
import type { Style } from "./style.js";
import { tracedLines, witnessOf } from "./watch.js";

const MAX_LISTED = 20;
const MAX_QUOTE_CHARS = 400;
const MAX_OUTPUT_CHARS = 2000;

/** The likely cause, the summary, the findings with their lines, what was not accepted, and how much was read. */
export function terminalReport(run: RunResult, directory: string, style: Style): string {
  const places = new Map(run.slices.map((slice) => [slice.slice_id, placeOf(slice)]));
  const title = (task: TaskResult) => `${task.task_id} ${style("dim", printable(places.get(task.slice_id) ?? ""))}`;
  const section = (heading: string, lines: string[]) =>
    lines.length > 0 ? [style("bold", heading), ...lines.map(indent)] : [];
  const warnings = run.warnings.map((warning) => style("yellow", printable(warning)));
  if (run.fix) {
    return join([
      ...fixSections(run.fix).map(({ title, lines }) => section(title, lines.map(printable))),
      section("Warnings", warnings),
      section("Coverage", leftOut(run)),
      [
        `${style(run.status === "complete" ? "green" : "yellow", run.summary)} (${costOf(run)})`,
        ...recordLines(run, directory, style),
      ],
    ]);
  }
  const refused = run.results.filter((task) => !task.accepted);
  const open = openFindings(run);
  const suppressed = run.findings.length - open.length;
  const { followed, others } = aroundCause(run);

  return join([
    section("Likely cause", run.cause ? causeLines(run.cause, style) : []),
    section("Summary", run.summary.split("\n").map(printable)),
    section(
      "What followed",
      followed.flatMap((consequence) => consequenceLines(consequence, run, style)),
    ),
    section(
      "Findings",
      others.flatMap((finding, index) => [...(index > 0 ? [""] : []), ...findingLines(finding, run, style)]),
    ),
    section("Timeline", run.cause ? [] : timeline(open, style)),
    section(
      "Results",
      run.results
        .filter(hasOwnOutput)
        .flatMap((task) => [
          `${title(task)}${task.cached ? " (cached)" : ""}`,
          ...outputLines(task, style).map(indent),
        ]),
    ),
    section(
      "What it did",
      run.results.flatMap((task) =>
        task.watch ? [title(task), ...tracedLines(task.watch.traced).map(printable).map(indent)] : [],
      ),
    ),
    section(
      "Changes",
      run.results.flatMap((task) => {
        const lines = [...changeLines(task), ...refusedLines(task)].map(printable);
        return task.changes?.length ? [title(task), ...lines.map(indent)] : [];
      }),
    ),
    section(
      "Disagreements",
      run.disagreements.flatMap(({ slice_id, positions }) => [
        `${slice_id} ${style("dim", printable(places.get(slice_id) ?? ""))}`,
        ...positions.map(({ by, severity, says }) =>
          indent(printable(`${by}${severity ? ` (${severity})` : ""}: ${says}`)),
        ),
      ]),
    ),
    section(
      "Not accepted, and needs a person",
      refused.filter((task) => task.needs_person).flatMap((task) => [title(task), ...refusalLines(task).map(indent)]),
    ),
    section(
      "Not accepted",
      listed(
        refused.filter((task) => !task.needs_person).map((task) => `${title(task)}: ${printable(task.reason ?? "")}`),
        MAX_LISTED,
      ),
    ),
    section("Warnings", warnings),
    section("Coverage", [
      // Nothing reads the lines of a workspace that only commands work in.
      ...(run.inputs.length > 0 || run.slices.length === 0
        ? [`Workers read ${describeCoverage(readSlices(run), run)}.`]
        : []),
      ...(suppressed > 0 ? [`Suppressed: ${plural(suppressed, "finding")}.`] : []),
      ...leftOut(run),
      ...(open.some(({ seen_by }) => !seen_by) ? [style("dim", CAVEAT)] : []),
    ]),
    footer(run, directory, style),
  ]);
}

export function dryRunReport(
  plan: Pick<RunResult, "job" | "slices" | "findings" | "inputs" | "unread" | "notes"> &
    Pick<Slicing, "likely_cause"> & { model_calls?: number },
  style: Style,
): string {
  const rows = plan.slices.map((slice) => {
    const facts = Object.entries(slice.facts ?? {}).map(([name, value]) => `${name}=${value}`);
    return `${slice.slice_id.padEnd(4)} ${printable(placeOf(slice))}  ${style("dim", printable(facts.join(" ")))}`.trimEnd();
  });
  const calls = plan.model_calls
    ? [`That takes ${plural(plan.model_calls, "model call")}, and more for tools, retries and second opinions.`]
    : [];
  return join([
    plan.likely_cause ? [`Likely cause: ${quote(plan.likely_cause, style)}`] : [],
    rows.length > 0 ? rows : ["No slices."],
    openFindings(plan).flatMap((finding) => findingLines(finding, { ...plan, fail_on: null }, style)),
    [`Workers would read ${describeCoverage(plan.slices, plan)}.`, ...calls, ...leftOut(plan)],
  ]);
}

function causeLines(cause: Cause, style: Style): string[] {
  const rows = causeRows(cause).map(({ row, isCause }) =>
    style(isCause ? "bold" : "dim", clip(printable(row), MAX_QUOTE_CHARS)),
  );
  return [`${printable(cause.file)}:${cause.line}`, ...rows];
}

/** Its severity would only repeat the cause's, so it is given where it can fail the run. */
function consequenceLines({ finding, later }: Consequence, { fail_on }: RunResult, style: Style): string[] {
  const marks = [
    finding.slice_id,
    finding.related && `same requests as ${finding.related.join(", ")}`,
    fail_on && `${finding.severity}, fingerprint ${finding.fingerprint}`,
  ];
  return [
    `${later}  ${printable(finding.finding)} ${style("dim", `(${marks.filter(Boolean).join(", ")})`)}`,
    ...finding.citations.map((citation) => indent(quote(citation, style))),
  ];
}

export function findingLines(finding: Finding, run: Pick<RunResult, "job" | "fail_on">, style: Style): string[] {
  const hasOwnRule = finding.rule !== run.job;
  const marks = [
    finding.slice_id ?? "found by the host",
    witnessOf(finding),
    hasOwnRule && finding.rule,
    finding.hint && "only a hint",
    finding.workers.length > 1 && `by ${finding.workers.join(", ")}`,
    finding.second_opinion && `confirmed by ${finding.second_opinion.model}`,
    finding.cached && "cached",
    (run.fail_on || hasOwnRule) && `fingerprint ${finding.fingerprint}`,
  ];
  return [
    `${style(finding.severity, finding.severity.toUpperCase())} ${printable(finding.finding)} ${style("dim", printable(`(${marks.filter(Boolean).join(", ")})`))}`,
    ...(finding.help ? [indent(style("dim", printable(finding.help)))] : []),
    ...(finding.process ? [indent(`${style("dim", "process")}  ${printable(finding.process)}`)] : []),
    ...finding.citations.map((citation) => indent(quote(citation, style))),
  ];
}

function quote({ file, line, text }: Citation, style: Style): string {
  return `${style("dim", `${printable(file)}:${line}`)}  ${clip(printable(text), MAX_QUOTE_CHARS)}`;
}

/** Worth showing only when the findings span several files. */
function timeline(findings: readonly Finding[], style: Style): string[] {
  const timed = findings.flatMap(({ time, citations: [first], slice_id, related }) =>
    time && first ? [{ time, first, slice_id, related }] : [],
  );
  if (new Set(timed.map(({ first }) => first.file)).size < 2) return [];
  return timed
    .sort((a, b) => a.time.localeCompare(b.time, "en"))
    .map(({ time, first, slice_id, related }) => {
      const shared = related ? style("dim", `  same requests as ${related.join(", ")}`) : "";
      return `${printable(time)}  ${slice_id}  ${printable(first.file)}${shared}`;
    });
}

function outputLines(task: TaskResult, style: Style): string[] {
  const lines = outputOf(task)
    .split("\n")
    .map((line) => clip(printable(line), MAX_OUTPUT_CHARS));
  const exit = task.command?.exit_code ? [style("yellow", `Exit code ${task.command.exit_code}`)] : [];
  return [...exit, ...listed(lines, MAX_LISTED), ...task.citations.map((citation) => quote(citation, style))];
}

function refusalLines({ reason, attempts, partial }: TaskResult): string[] {
  const tried = attempts.map(({ model, outcome, cause }) => `${model ?? "the command"} (${cause ?? outcome})`);
  const kept = partial === undefined ? [] : [`Its last answer, unchecked: ${clip(JSON.stringify(partial), 600)}`];
  return [`Reason: ${reason}`, `Tried: ${tried.join(", ")}`, ...kept].map(printable);
}

export function leftOut({ unread, notes }: Pick<RunResult, "unread" | "notes">): string[] {
  const lines = unreadOf({ unread }).map(
    ({ file, reason, required }) =>
      `${required ? "Not read, so the run is incomplete" : "Not read"}: ${file}: ${reason}`,
  );
  return [...listed(lines, MAX_LISTED), ...notes.map((note) => `Note: ${note}`)].map(printable);
}

function footer(run: RunResult, directory: string, style: Style): string[] {
  const { run_id, status, results } = run;
  const unfinished = status === "interrupted" || (status === "incomplete" && results.some(({ accepted }) => !accepted));
  return [
    `${style(status === "complete" ? "green" : "yellow", `Run ${run_id} is ${status}`)} (${costOf(run)}).`,
    ...(unfinished ? [`To try the rest again: porthole runs resume ${pathWord(nearPath(directory))}`] : []),
    ...recordLines(run, directory, style),
  ];
}

function recordLines({ digest }: RunResult, directory: string, style: Style): string[] {
  return [style("dim", `Record: ${printable(nearPath(directory))}`), style("dim", `Digest: ${digest}`)];
}

export function nearPath(directory: string): string {
  const near = relative(process.cwd(), directory);
  return near.startsWith("..") ? directory : near || ".";
}

function indent(line: string): string {
  return line && `  ${line}`;
}

function join(blocks: readonly string[][]): string {
  return `${blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}
