import { type Finding, fails, type RunResult } from "../contract/result.js";
import { clip, plural, printable } from "../contract/text.js";
import { describeCause } from "./cause.js";
import { anchorOf, openFindings } from "./outline.js";

/** GitHub shows this many of each level for one step, and drops the rest. */
const MAX_OF_A_LEVEL = 10;
const MAX_MESSAGE_CHARS = 1000;

/** Workflow commands that give the likely cause, and put the worst findings on their lines. */
export function annotations(run: RunResult): string {
  const levelOf = (finding: Finding) =>
    fails(finding, run.fail_on ?? "high") ? "error" : finding.severity === "low" ? "notice" : "warning";
  const cause = run.cause ? [command("notice", { title: "porthole" }, describeCause(run.cause))] : [];
  const lines = ["error", "warning", "notice"].flatMap((level) => {
    const findings = openFindings(run).filter((finding) => levelOf(finding) === level);
    const first = level === "error" && run.status !== "complete" ? [incomplete(run)] : [];
    const shown = findings.slice(0, MAX_OF_A_LEVEL - first.length - (level === "notice" ? cause.length : 0));
    return [...first, ...shown.map((finding) => annotate(level, finding, run))];
  });
  return [...cause, ...lines].join("");
}

function annotate(level: string, finding: Finding, run: RunResult): string {
  const anchor = anchorOf(finding, run);
  const title = `porthole: ${finding.rule} (${finding.severity})`;
  return command(level, { ...(anchor && { file: anchor.file, line: anchor.start_line }), title }, finding.finding);
}

function incomplete({ status, results, unread }: RunResult): string {
  const refused = plural(results.filter(({ accepted }) => !accepted).length, "task");
  const missed = plural(new Set(unread.filter(({ required }) => required).map(({ file }) => file)).size, "file");
  const message = `The run is ${status}: ${refused} with no accepted result, and ${missed} not read in full.`;
  return command("error", { title: "porthole" }, message);
}

function command(name: string, properties: Record<string, string | number>, message: string): string {
  const encoded = (text: string, special: RegExp) =>
    clip(printable(text), MAX_MESSAGE_CHARS).replaceAll("##[", "## [").replace(special, encodeURIComponent);
  const list = Object.entries(properties).map(([key, value]) => `${key}=${encoded(String(value), /[%:,]/g)}`);
  return `::${name} ${list.join(",")}::${encoded(message, /%/g)}\n`;
}
