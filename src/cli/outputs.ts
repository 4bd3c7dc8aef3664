import type { RunResult } from "../contract/result.js";
import { UNPRINTABLE } from "../contract/text.js";
import { type ReportFiles, writeReportsFrom } from "../library/reports.js";
import type { DryRun } from "../library/run.js";
import { annotations } from "../report/annotations.js";
import { styleFor } from "../report/style.js";
import { dryRunReport, terminalReport } from "../report/terminal.js";

export type OutputFlags = ReportFiles & { json?: boolean };

export type FilesOutFlags = { out?: string; patch?: string };

export async function printResult(result: RunResult, directory: string, flags: OutputFlags): Promise<void> {
  if (flags.json) printJson(result);
  else process.stdout.write(terminalReport(result, directory, styleFor(process.stdout, process.env)));
  await writeReports(result, directory, flags);
}

export async function writeReports(result: RunResult, directory: string, flags: OutputFlags): Promise<void> {
  // As bytes, since commands in text are disarmed; and on stderr, so that --json stays one object.
  if (process.env.GITHUB_ACTIONS) process.stderr.write(Buffer.from(annotations(result)));
  await writeReportsFrom(directory, result, flags);
}

export function printDryRun(plan: DryRun, flags: OutputFlags): void {
  if (flags.json) printJson(plan);
  else process.stdout.write(dryRunReport(plan, styleFor(process.stdout, process.env)));
}

/** JSON leaves some control characters as they are, and this too may go to a terminal. */
export function printJson(value: unknown): void {
  const escaped = (char: string) => (char === "\n" ? char : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
  process.stdout.write(`${JSON.stringify(value, null, 2).replace(UNPRINTABLE, escaped)}\n`);
}
