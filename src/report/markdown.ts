import type { Cause, Finding, RunResult, TaskResult } from "../contract/result.js";
import type { Citation } from "../contract/slice.js";
import { plural } from "../contract/text.js";
import { aroundCause, causeRows } from "./cause.js";
import { coverageSentence, placeOf } from "./coverage.js";
import { effectLists } from "./effects.js";
import { fixSections } from "./fix.js";
import { code, codeBlock, prose } from "./markdown-text.js";
import {
  anchorOf,
  CAVEAT,
  costOf,
  hasOwnOutput,
  headline,
  openFindings,
  outputOf,
  tasksWithEffects,
  unreadOf,
} from "./outline.js";

/** One long section and nine short ones keep the report under the 65,536 characters of a GitHub comment. */
const LONG_SECTION_BYTES = 24_000;
const SECTION_BYTES = 4000;
const MAX_QUOTED_LINES = 12;

/** For a job summary or a comment. Text from inputs and models reaches it only through markdown-text.ts. */
export function markdownReport(run: RunResult): string {
  const places = new Map(run.slices.map((slice) => [slice.slice_id, code(placeOf(slice))]));
  const title = (task: TaskResult) => `${code(task.task_id)} on ${places.get(task.slice_id)}`;
  const open = openFindings(run);
  const suppressed = run.findings.length - open.length;
  const summary = run.summary.split("\n").filter((line) => line.trim());
  const { followed, others } = aroundCause(run);
  const findings = others.map((finding) => findingBlock(finding, run));
  const consequences = followed.map(({ finding, later }) => findingBlock(finding, run, later));
  const results = run.results.filter(hasOwnOutput).map((task) => `${title(task)}\n\n${outputBlock(task)}`);
  const effects = tasksWithEffects(run).flatMap((task) => effectBlocks(task, title(task)));
  const disagreements = run.disagreements.flatMap(({ slice_id, positions }) =>
    positions.map(
      ({ by, severity, says }) =>
        `- ${places.get(slice_id)}, ${prose(by)}${severity ? ` (${severity})` : ""}: ${prose(says)}`,
    ),
  );
  const refused = run.results
    .filter(({ accepted }) => !accepted)
    .map((task) => `- ${title(task)}${task.needs_person ? " needs a person" : ""}: ${prose(task.reason ?? "")}`);
  const coverage = [
    `- ${coverageSentence(run)}`,
    ...(suppressed > 0 ? [`- Suppressed: ${plural(suppressed, "finding")}.`] : []),
    ...unreadOf(run).map(
      ({ file, reason, required }) =>
        `- ${required ? "**Not read, so the run is incomplete:**" : "Not read:"} ${code(file)}: ${prose(reason)}`,
    ),
    ...run.notes.map((note) => `- ${prose(note)}`),
  ];

  const blocks = [
    `## porthole ${prose(run.job)}\n\n**${headline(run)}.**`,
    section("Likely cause", run.cause ? [causeBlock(run.cause)] : []),
    within(SECTION_BYTES, summary.map(prose), "\n\n"),
    ...fixSections(run.fix).map(({ title, lines }) => {
      const maxBytes = title === "Patch" ? LONG_SECTION_BYTES : SECTION_BYTES;
      return section(title, [codeBlock(lines)], "\n", maxBytes);
    }),
    section("What followed", consequences, "\n\n"),
    section("Findings", findings, "\n\n", LONG_SECTION_BYTES),
    section("Exit codes and changes", effects, "\n\n"),
    section("Results", results, "\n\n", findings.length > 0 ? SECTION_BYTES : LONG_SECTION_BYTES),
    section("Disagreements", disagreements),
    section("Not accepted", refused),
    section(
      "Warnings",
      run.warnings.map((warning) => `- ${prose(warning)}`),
    ),
    section("Coverage", coverage),
    `---\n\n${CAVEAT}\n\nRun ${code(run.run_id)}: ${costOf(run)}. Digest ${code(run.digest)}.`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function causeBlock(cause: Cause): string {
  return `${code(`${cause.file}:${cause.line}`)}\n\n${codeBlock(causeRows(cause).map(({ row }) => row))}`;
}

/** What followed from the cause is headed by how much `later` it came, and not by its severity. */
function findingBlock(finding: Finding, run: RunResult, later?: string): string {
  const anchor = anchorOf(finding, run);
  const marks = [
    later ? `**${later}** · ${finding.severity}` : `**${finding.severity.toUpperCase()}**`,
    prose(finding.rule),
    finding.hint && "only a hint",
    finding.help && code(finding.help),
    anchor && code(`${anchor.file}:${anchor.start_line}`),
    finding.second_opinion && `confirmed by ${code(finding.second_opinion.model)}`,
    `fingerprint ${code(finding.fingerprint)}`,
  ];
  const quotes = finding.citations.length > 0 && codeBlock(few(finding.citations.map(quote)));
  const parts = [marks.filter(Boolean).join(" · "), prose(finding.finding), quotes];
  return parts.filter(Boolean).join("\n\n");
}

function effectBlocks(task: TaskResult, title: string): string[] {
  const exitCode = task.command?.exit_code ?? undefined;
  return [
    exitCode === undefined ? title : `${title} exited with code ${exitCode}.`,
    ...effectLists(task).map(codeBlock),
  ];
}

function outputBlock(task: TaskResult): string {
  return codeBlock(few([...outputOf(task).split("\n"), ...task.citations.map(quote)]));
}

function quote({ file, line, text }: Citation): string {
  return `${file}:${line}  ${text}`;
}

function few(lines: string[]): string[] {
  const more = lines.length - MAX_QUOTED_LINES;
  return more > 0 ? [...lines.slice(0, MAX_QUOTED_LINES), `… and ${plural(more, "more line")}`] : lines;
}

function section(heading: string, items: string[], between = "\n", maxBytes = SECTION_BYTES): string {
  return items.length > 0 ? `### ${heading}\n\n${within(maxBytes, items, between)}` : "";
}

/** Whole items only: a cut could fall inside a code span, and let its text out. */
function within(maxBytes: number, items: string[], between: string): string {
  let bytes = 0;
  const kept = items.filter((item) => {
    const size = Buffer.byteLength(item + between);
    if (bytes + size > maxBytes) return false;
    bytes += size;
    return true;
  });
  const more = items.length - kept.length;
  return kept.join(between) + (more > 0 ? `\n\n… and ${more} more, which ${code("--json")} shows.` : "");
}
