import type { Severity } from "../../contract/severity.js";
import type { JobDefinition } from "../../jobs/definition.js";

export interface TriageOptions {
  /** Files, folders, globs, or `-` for standard input. */
  paths: string[];
  /** A passing run or a healthy period. */
  baseline?: string;
  /** Lines in all windows together. */
  maxLines?: number;
  windowChars?: number;
  since?: string;
  until?: string;
  /** The zone of times that name none, such as `Europe/Berlin`, `+05:30` or `local`. */
  timezone?: string;
  /** Workers read every slice, with no line folded away. */
  thorough?: boolean;
  /** Gives workers a shell, and so no network. */
  shell?: boolean;
  /** Findings of this severity and worse ones get a second opinion. */
  secondOpinion?: Severity;
}

const TASK = `Find the line of this log that shows the cause of the failure, and say what failed and why.
In "finding", write one sentence with the names and the error that the log gives.
Severity is "critical" for an outage or lost data, "high" for a failed build or request, "low" for a warning, and "none" if nothing failed.`;

const SUMMARY = "They are from an incident or a failed build, in order of time.";

/** Incident or failed-build triage over logs. It is an ordinary job, which can be changed before it is run. */
export function triageJob(options: TriageOptions): JobDefinition<[{ name: "triage"; output: "finding" }]> {
  const { paths, baseline, since, until, timezone, shell, secondOpinion } = options;
  const worker = {
    name: "triage" as const,
    output: "finding" as const,
    task: TASK,
    tools: shell ? ["shell"] : [],
    second_opinion: secondOpinion ?? false,
  };
  return {
    name: "triage",
    inputs: paths,
    slices: {
      by: "signal",
      brief: !options.thorough && !shell,
      baseline,
      since,
      until,
      timezone,
      max_lines: options.maxLines,
      window_chars: options.windowChars,
    },
    plan: true,
    workers: [worker],
    summary: SUMMARY,
  };
}
