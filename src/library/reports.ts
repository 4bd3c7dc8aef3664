import { resolve } from "node:path";
import { PortholeError } from "../contract/errors.js";
import type { RunResult } from "../contract/result.js";
import { checkDestination, writeDestination } from "../host/destination.js";
import { DEFAULT_RUNS_DIR } from "../options/declarations.js";
import { pathWord } from "../report/shell-word.js";

/** The file that each report goes to. */
export interface ReportFiles {
  sarif?: string;
  markdown?: string;
  html?: string;
}

type Renderer = (result: RunResult, directory: string) => string;

const RENDERERS = {
  sarif: async () => (await import("../report/sarif.js")).sarifReport,
  markdown: async () => (await import("../report/markdown.js")).markdownReport,
  html: async () => (await import("../report/html/page.js")).htmlReport,
} satisfies Record<keyof ReportFiles, () => Promise<Renderer>>;

/** Writes a run's reports. The HTML one reads the run's record, so give `runsDir` if the run had one. */
export async function writeReports(
  result: RunResult,
  { runsDir = DEFAULT_RUNS_DIR, ...files }: ReportFiles & { runsDir?: string },
): Promise<void> {
  checkReports(files);
  await writeReportsFrom(resolve(runsDir, result.run_id), result, files);
}

/** Finds a report that cannot be written before the run, not after it. */
export function checkReports(files: ReportFiles): void {
  const reports = reportsIn(files);
  for (const { format, file } of reports) {
    const remedy = `Give --${format} another file.`;
    const first = reports.find((other) => resolve(other.file) === resolve(file))?.format;
    if (first !== format) throw new PortholeError("usage", `--${first} and --${format} both name ${file}.`, remedy);
    checkDestination(file, remedy);
  }
}

/** One that cannot be written does not hold back the others. */
export async function writeReportsFrom(directory: string, result: RunResult, files: ReportFiles): Promise<void> {
  const written = await Promise.allSettled(
    reportsIn(files).map(async ({ format, file }) => {
      const render: Renderer = await RENDERERS[format]();
      const remedy = `The run is recorded. To write the report: porthole runs show ${pathWord(directory)} --${format} FILE`;
      writeDestination(file, render(result, directory), remedy);
    }),
  );
  for (const outcome of written) if (outcome.status === "rejected") throw outcome.reason;
}

function reportsIn(files: ReportFiles): { format: keyof ReportFiles; file: string }[] {
  return (["sarif", "markdown", "html"] as const).flatMap((format) => {
    const file = files[format];
    return file === undefined ? [] : [{ format, file }];
  });
}
