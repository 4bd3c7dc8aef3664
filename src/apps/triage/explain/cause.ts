// The host names a line as the likely cause. A model explains it, and replaces it only on grounds that the host can check.
import type { Cause, Finding } from "../../../contract/result.js";
import { type Citation, linesOf, type Slice, type Window } from "../../../contract/slice.js";
import { sharedWords } from "../../../validator/support.js";
import { isOfBuild, rivalsTheCause } from "./brief.js";

/** An error's message and its place follow its first line within this many. */
const DETAIL_LINES = 3;
const CONTEXT_LINES = 2;

export interface Evidence {
  /** The host's choice. It is in the first slice. */
  likely: Citation;
  slices: ReadonlyMap<string, Slice>;
  findings: readonly Finding[];
  /** A worker read the host's line, and saw no failure in its slice. */
  dismissed: boolean;
}

/** Whether a finding is about the failure that `line` shows. */
export function isAbout({ finding, citations }: Finding, line: Citation): boolean {
  const inSameLog = citations.filter(({ file }) => file === line.file);
  const citesIt = inSameLog.some((cited) => cited.line >= line.line && cited.line <= line.line + DETAIL_LINES);
  return citesIt || (inSameLog.length > 0 && sharedWords(finding, line.text) >= 3);
}

/** Whether a finding about something else takes the place of the host's line, and the reason in words. */
export function weigh(rival: Finding, { likely, slices, dismissed }: Evidence): { wins: boolean; reason: string } {
  const loses = (reason: string) => ({ wins: false, reason });
  const [first] = slices.values();
  const slice = slices.get(rival.slice_id ?? "");
  const [line] = rival.citations;
  if (!first || !slice || !line || !windowOf(line, slices)?.signals?.includes(line.line))
    return loses("that line shows no sign of failure");
  if (sharedWords(rival.finding, line.text) === 0) return loses("that line does not say so");
  if (slice.facts?.follows_failure_elsewhere) return loses("that follows from a failure elsewhere");
  if (slice.facts?.against_baseline === "known") return loses("the baseline has such lines too");
  if (dismissed && isWeak(first)) return { wins: true, reason: "that is a weak sign, and its worker saw no failure" };

  const [time, likelyTime] = [timeOf(line, slices), timeOf(likely, slices)];
  // Everything in a build comes before its failure, so only in an incident does the order tell.
  if (!time || !likelyTime || isOfBuild(slice)) return loses("nothing in the log shows that it is the likelier");
  if (time >= likelyTime) return loses("that did not come first");
  const isLinked = slice.traces?.some((id) => first.traces?.includes(id)) || rivalsTheCause(slice);
  return isLinked ? { wins: true, reason: "that came later" } : loses("nothing links it to the failure");
}

/** A line as reports start from it: among its neighbours, as the input has them. */
export function causeAt(line: Citation, chosen_by: Cause["chosen_by"], { slices, findings }: Evidence): Cause {
  const window = windowOf(line, slices);
  const texts = window ? (window.source ?? linesOf(window)) : [];
  const context = texts
    .map((text, index) => ({ line: (window?.start_line ?? 0) + index, text }))
    .filter((near) => Math.abs(near.line - line.line) <= CONTEXT_LINES && near.text.trim() !== "");
  const time = timeOf(line, slices);
  const cites = ({ citations: [first] }: Finding) => first?.file === line.file && first.line === line.line;
  const explained_by = (findings.find(cites) ?? findings.find((finding) => isAbout(finding, line)))?.fingerprint;
  return { ...line, chosen_by, context, ...(time && { time }), ...(explained_by && { explained_by }) };
}

/** A worker sees neither the baseline nor the other logs, so it cannot dismiss what the host took from those. */
function isWeak({ strong, facts = {} }: Slice): boolean {
  return (
    !strong &&
    !["against_baseline", "share_of_usual_lines_gone", "requests_missing_a_step"].some((name) => name in facts)
  );
}

function timeOf(line: Citation, slices: Evidence["slices"]): string | undefined {
  return windowOf(line, slices)?.times?.[line.line];
}

function windowOf({ file, line }: Citation, slices: Evidence["slices"]): Window | undefined {
  return [...slices.values()]
    .flatMap(({ windows }) => windows)
    .find((window) => window.file === file && linesOf(window)[line - window.start_line] !== undefined);
}
