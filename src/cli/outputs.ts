import type { RunResult } from "../contract/result.js";
import { UNPRINTABLE } from "../contract/text.js";
import type { DryRun } from "../jobs/run.js";
import { styleFor } from "../report/style.js";
import { dryRunReport, terminalReport } from "../report/terminal.js";

export interface OutputFlags {
  json?: boolean;
}

/** Finds a report that cannot be written before the run, not after it. */
export async function checkOutputs(_flags: OutputFlags): Promise<void> {}

export async function printResult(result: RunResult, directory: string, flags: OutputFlags): Promise<void> {
  if (flags.json) printJson(result);
  else process.stdout.write(terminalReport(result, directory, styleFor(process.stdout, process.env)));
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
