import { resolve } from "node:path";
import { PortholeError } from "../contract/errors.js";
import type { RunResult } from "../contract/result.js";
import { UNPRINTABLE } from "../contract/text.js";
import { checkDestination, writeDestination } from "../host/destination.js";
import type { DryRun } from "../library/run.js";
import { annotations } from "../report/annotations.js";
import { pathWord } from "../report/shell-word.js";
import { styleFor } from "../report/style.js";
import { dryRunReport, terminalReport } from "../report/terminal.js";

export interface OutputFlags {
  json?: boolean;
  sarif?: string;
  html?: string;
  markdown?: string;
}

export type FilesOutFlags = { out?: string; patch?: string };

type Renderer = (result: RunResult, directory: string) => string;

const RENDERERS = {
  sarif: async () => (await import("../report/sarif.js")).sarifReport,
  markdown: async () => (await import("../report/markdown.js")).markdownReport,
  html: async () => (await import("../report/html/page.js")).htmlReport,
} satisfies Record<string, () => Promise<Renderer>>;

/** Finds a report that cannot be written before the run, not after it. */
export async function checkOutputs(flags: OutputFlags): Promise<void> {
  const reports = reportsIn(flags);
  for (const { format, file } of reports) {
    const remedy = `Give --${format} another file.`;
    const first = reports.find((other) => resolve(other.file) === resolve(file))?.format;
    if (first !== format) throw new PortholeError("usage", `--${first} and --${format} both name ${file}.`, remedy);
    checkDestination(file, remedy);
  }
}

export async function printResult(result: RunResult, directory: string, flags: OutputFlags): Promise<void> {
  if (flags.json) printJson(result);
  else process.stdout.write(terminalReport(result, directory, styleFor(process.stdout, process.env)));
  await writeReports(result, directory, flags);
}

/** One that cannot be written does not hold back the others. */
export async function writeReports(result: RunResult, directory: string, flags: OutputFlags): Promise<void> {
  // As bytes, since commands in text are disarmed; and on stderr, so that --json stays one object.
  if (process.env.GITHUB_ACTIONS) process.stderr.write(Buffer.from(annotations(result)));

  const written = await Promise.allSettled(
    reportsIn(flags).map(async ({ format, file }) => {
      const render: Renderer = await RENDERERS[format]();
      const remedy = `The run is recorded. To write the report: porthole runs show ${pathWord(directory)} --${format} FILE`;
      writeDestination(file, render(result, directory), remedy);
    }),
  );
  for (const outcome of written) if (outcome.status === "rejected") throw outcome.reason;
}

function reportsIn(flags: OutputFlags): { format: keyof typeof RENDERERS; file: string }[] {
  return (["sarif", "markdown", "html"] as const).flatMap((format) => {
    const file = flags[format];
    return file === undefined ? [] : [{ format, file }];
  });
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
