// What every report says, whatever its format.
import { isRecord } from "../contract/json.js";
import { type Finding, fails, type RunResult, type Span, type TaskResult } from "../contract/result.js";
import type { Unread } from "../contract/slice.js";
import { plural } from "../contract/text.js";
import { claimsIn } from "../validator/claims.js";
import { spansOf } from "./coverage.js";

export const CAVEAT =
  "Quoted lines come from the host's copy of the input. " +
  "A checked citation proves that the line exists, not that the conclusion is right.";

const STATES = { complete: "", incomplete: "Incomplete: ", interrupted: "Interrupted: " };

const FIX_HEADLINES = {
  fixed: "A patch was accepted",
  "nothing-to-fix": "Nothing to fix",
  "not-fixed": "No patch was accepted",
  flaky: "The check is flaky",
};

export function openFindings({ findings }: Pick<RunResult, "findings">): Finding[] {
  return findings.filter(({ suppressed }) => !suppressed);
}

/** The run's outcome in a few words. It holds no text from inputs or models. */
export function headline(run: RunResult): string {
  if (run.fix) return FIX_HEADLINES[run.fix.outcome];
  const failed = failedCommands(run);
  if (failed.length === 0) return verdict(run);
  const commands = run.results.filter(({ command }) => command).length;
  const ending =
    commands === 1
      ? `command exited with code ${failed[0]?.command?.exit_code}`
      : `exit code of ${failed.length} of ${plural(commands, "command")} was not 0`;
  if (openFindings(run).length > 0) return `${verdict(run)}; the ${ending}`;
  return `${STATES[run.status] ? `${STATES[run.status]}the` : "The"} ${ending}`;
}

/** An analyser's exit code only says that it has findings, so it does not count. */
export function failedCommands({ results }: Pick<RunResult, "results">): TaskResult[] {
  return results.filter((task) => task.command?.exit_code && (!task.accepted || hasOwnOutput(task)));
}

/** The commands, and the models with a workspace, of which a report has more to say than their answers. */
export function tasksWithEffects(run: Pick<RunResult, "results">): TaskResult[] {
  const failed = new Set(failedCommands(run));
  return run.results.filter((task) => failed.has(task) || task.changes?.length);
}

function verdict(run: RunResult): string {
  const { fail_on, status } = run;
  const open = openFindings(run);
  const failing = open.filter((finding) => fails(finding, fail_on));
  const accepted = run.results.filter(hasOwnOutput).length;
  const state = STATES[status];
  if (failing.length > 0)
    return `Failed${state && ` and ${status}`}: ${plural(failing.length, "finding")} at or above ${fail_on}`;
  if (open.length > 0)
    return `${state}${plural(open.length, "finding")}${fail_on ? (open.some(({ hint }) => hint) ? ", none of which fails the run" : `, below ${fail_on}`) : ""}`;
  if (accepted > 0) return `${state}${plural(accepted, "result")} accepted`;
  return state ? `${state}no findings so far` : "No findings";
}

/** The line that a finding cites first, the script behind a watched act, or else the window that it is about. */
export function anchorOf({ citations: [first], slice_id, script }: Finding, { slices }: RunResult): Span | undefined {
  if (script) return { file: script, start_line: 1, end_line: 1 };
  if (first) return { file: first.file, start_line: first.line, end_line: first.line };
  const slice = slices.find((known) => known.slice_id === slice_id);
  return slice && spansOf(slice).find(({ start_line, end_line }) => end_line >= start_line);
}

/** A result that is not made of findings is shown as it is. */
export function hasOwnOutput({ accepted, result }: TaskResult): boolean {
  const isFindingList = isRecord(result) && /^findings(,unchecked)?(,read)?$/.test(Object.keys(result).join());
  return (
    accepted && !isFindingList && !claimsIn(result).some(({ finding, severity }) => finding !== undefined && severity)
  );
}

export function outputOf({ result }: TaskResult): string {
  if (!isRecord(result)) return JSON.stringify(result, null, 2) ?? "";
  const { evidence: _, slice_id: __, ...fields } = result;
  const text = Object.keys(fields).length === 1 && (fields.stdout ?? fields.answer);
  return typeof text === "string" ? text.trimEnd() : JSON.stringify(fields, null, 2);
}

/** Those that make the run incomplete come first. */
export function unreadOf({ unread }: Pick<RunResult, "unread">): Unread[] {
  return unread.toSorted((a, b) => Number(b.required ?? false) - Number(a.required ?? false));
}

export function costOf({ usage }: RunResult): string {
  const calls = `, ${plural(usage.calls, "model call")}, ${plural(usage.prompt_tokens + usage.output_tokens, "token")}`;
  return `${duration(usage.ms)}${usage.calls > 0 ? calls : ""}`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
