import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import type { Location, Log, Notification, ReportingDescriptor, Result } from "sarif";
import type { Finding, RunResult, Span } from "../contract/result.js";
import type { Severity } from "../contract/severity.js";
import { clip, printable } from "../contract/text.js";
import { VERSION } from "../host/package.js";
import { anchorOf, CAVEAT, openFindings, unreadOf } from "./outline.js";

const SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json";
const MAX_TEXT_CHARS = 2000;

/** Each score lies in the band that code scanning gives the same name. */
const GRADES: Record<Severity, { level: Result.level; score: string }> = {
  critical: { level: "error", score: "9.5" },
  high: { level: "error", score: "8.0" },
  medium: { level: "warning", score: "5.5" },
  low: { level: "note", score: "2.0" },
  none: { level: "none", score: "0.0" },
};

export function sarifReport(run: RunResult): string {
  // Code scanning ignores `suppressions`, and would open an alert for a finding that was accepted.
  const findings = openFindings(run);
  const rules = rulesOf(findings, run.job);
  const ruleIndex = new Map(rules.map(({ id }, index) => [id, index]));
  const results = findings.map((finding): Result => {
    const { fingerprint, severity, workers, second_opinion, citations } = finding;
    const [first, ...others] = citations.map(({ file, line, text }) =>
      locationOf(file, { start_line: line, end_line: line }, text),
    );
    const anchor = anchorOf(finding, run);
    return {
      ruleId: ruleIdOf(finding),
      ruleIndex: ruleIndex.get(ruleIdOf(finding)),
      level: gradeOf(finding).level,
      message: message(finding.finding),
      locations: first ? [first] : anchor ? [locationOf(anchor.file, anchor)] : folderOf(finding, run),
      ...(others.length > 0 && { relatedLocations: others.map((location, id) => ({ id, ...location })) }),
      // The upload adds `primaryLocationLineHash` from the checkout, and warns of one that is not its own.
      partialFingerprints: { "porthole/v1": fingerprint },
      properties: {
        severity,
        hint: finding.hint,
        workers,
        seen_by: finding.seen_by,
        process: finding.process,
        second_opinion,
      },
    };
  });
  // Code scanning closes each alert that a successful run lacks, and leaves all as they are after any other.
  const executionSuccessful = run.status === "complete";
  const log: Log = {
    $schema: SCHEMA,
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "porthole", semanticVersion: VERSION, rules } },
        invocations: [{ executionSuccessful, toolExecutionNotifications: notifications(run) }],
        results,
        properties: { job: run.job, run_id: run.run_id, status: run.status, digest: run.digest, cause: run.cause },
      },
    ],
  };
  return `${JSON.stringify(log, null, 2)}\n`;
}

/** Code scanning grades rules and not results, so a rule takes the grade of its worst finding. */
function rulesOf(findings: readonly Finding[], job: string): ReportingDescriptor[] {
  const worst = new Map<string, Finding>();
  for (const finding of findings.toSorted((a, b) => Number(a.hint ?? false) - Number(b.hint ?? false))) {
    if (!worst.has(ruleIdOf(finding))) worst.set(ruleIdOf(finding), finding);
  }
  return [...worst].map(([id, finding]) => ({
    id,
    shortDescription: message(`porthole ${job}: ${id}`),
    fullDescription: message(`A finding under the rule "${id}" of the job "${job}".`),
    help: { text: CAVEAT },
    helpUri: finding.help && URL.canParse(finding.help) ? new URL(finding.help).href : undefined,
    defaultConfiguration: { level: gradeOf(finding).level },
    properties: { "security-severity": gradeOf(finding).score, tags: job === "review" ? ["security"] : [] },
  }));
}

/** Code scanning refuses a result with no location, and an act that no script is behind has only its folder. */
function folderOf({ slice_id, seen_by }: Finding, { slices }: RunResult): Location[] {
  return slices.filter((slice) => seen_by && slice.slice_id === slice_id).map(({ file }) => locationOf(file));
}

/** Code scanning fails a check of its own on a grave alert, which a hint must not do. */
function gradeOf({ severity, hint }: Finding): (typeof GRADES)[Severity] {
  return GRADES[hint ? "low" : severity];
}

/** A job may let its model name the rule. */
function ruleIdOf({ rule }: Finding): string {
  return rule.replace(/[^\w./-]+/g, "-").slice(0, 100) || "finding";
}

function notifications(run: RunResult): Notification[] {
  const note = (level: Notification.level, text: string, file?: string): Notification => ({
    level,
    message: message(text),
    ...(file && { locations: [locationOf(file)] }),
  });
  const files = new Map(run.slices.map(({ slice_id, file }) => [slice_id, file]));
  return [
    ...(run.status === "complete" ? [] : [note("error", `The run is ${run.status}, so findings may be missing.`)]),
    ...run.results
      .filter(({ accepted }) => !accepted)
      .map((task) => note("error", `${task.task_id} has no accepted result: ${task.reason}`, files.get(task.slice_id))),
    ...unreadOf(run).map(({ file, reason, required }) =>
      note(required ? "error" : "note", `Not read: ${file}: ${reason}`, file),
    ),
    ...run.findings
      .filter(({ suppressed }) => suppressed)
      .map(({ fingerprint, finding, citations }) =>
        note("note", `Suppressed ${fingerprint}: ${finding}`, citations[0]?.file),
      ),
    ...run.warnings.map((warning) => note("warning", warning)),
    ...run.notes.map((text) => note("note", text)),
  ];
}

function locationOf(file: string, lines?: Omit<Span, "file">, quote?: string): Location {
  const snippet = quote === undefined ? undefined : { text: clip(quote, MAX_TEXT_CHARS) };
  const region = lines && { startLine: lines.start_line, endLine: lines.end_line, snippet };
  return { physicalLocation: { artifactLocation: { uri: uriOf(file) }, region } };
}

function uriOf(file: string): string {
  if (isAbsolute(file)) return pathToFileURL(file).href;
  // Half a surrogate pair cannot be encoded.
  return file.replace(/\p{Cs}/gu, "\ufffd").replace(/[^/]+/g, encodeURIComponent);
}

/**
 * SARIF gives brackets and braces a meaning, and has escapes for them. It has none for the addresses, mentions and
 * tags that viewers bring to life, so a space of no width breaks those.
 */
function message(text: string): { text: string } {
  const escaped = clip(printable(text), MAX_TEXT_CHARS)
    .replace(/[\\[\]]/g, "\\$&")
    .replace(/[{}]/g, "$&$&");
  return { text: escaped.replace(/[@<&](?=\S)|\](?=\()|:(?=\/\/)|www(?=\.)|(?:#|GH-)(?=\d)/gi, "$&\u200b") };
}
