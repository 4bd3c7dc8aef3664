// How a run with a likely cause is told: the cause among its lines, and then what followed from it.
import type { Cause, Finding, RunResult } from "../contract/result.js";
import type { Citation } from "../contract/slice.js";
import { duration, openFindings } from "./outline.js";

export interface Consequence {
  finding: Finding;
  /** How long after the cause, such as "+12 ms". */
  later: string;
}

/** The open findings: those that came after the cause, in order of time, and the rest, with the cause's own first. */
export function aroundCause(run: RunResult): { followed: Consequence[]; others: Finding[] } {
  const explains = ({ fingerprint }: Finding) => fingerprint === run.cause?.explained_by;
  const gapMs = ({ time }: Finding) => Date.parse(time ?? "") - Date.parse(run.cause?.time ?? "");
  const follows = (finding: Finding) => !explains(finding) && gapMs(finding) >= 0;
  const open = openFindings(run);
  return {
    followed: open
      .filter(follows)
      .sort((a, b) => gapMs(a) - gapMs(b))
      .map((finding) => ({ finding, later: describeGap(gapMs(finding)) })),
    others: open.filter((finding) => !follows(finding)).sort((a, b) => Number(explains(b)) - Number(explains(a))),
  };
}

export function describeGap(gapMs: number): string {
  return `+${gapMs < 1000 ? `${gapMs} ms` : duration(gapMs)}`;
}

/** The cause's line and its neighbours, numbered, with a mark on the line itself. */
export function causeRows({ line, context }: Cause): { row: string; isCause: boolean }[] {
  const width = String(context.at(-1)?.line).length;
  return context.map((near) => ({
    row: `${near.line === line ? ">" : " "} ${String(near.line).padStart(width)}  ${near.text}`,
    isCause: near.line === line,
  }));
}

export function describeCause({ file, line, text }: Citation): string {
  return `Likely cause: ${file}:${line}  ${text}`;
}
