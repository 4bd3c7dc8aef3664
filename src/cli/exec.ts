import { finished } from "node:stream/promises";
import { type ExecOptions, execExitCode, execJob } from "../apps/exec/index.js";
import type { RunResult } from "../contract/result.js";
import { checkReports } from "../library/reports.js";
import { run } from "../library/run.js";
import { execReport } from "../report/exec.js";
import { guarded } from "../report/live-output.js";
import { Remarks } from "../report/remarks.js";
import { styleFor } from "../report/style.js";
import { interruptible } from "./interrupt.js";
import { type OptionFlags, optionsFrom } from "./options.js";
import { type FilesOutFlags, type OutputFlags, printJson, writeReports } from "./outputs.js";
import { type WorkspaceFlags, withLibraryNames } from "./workspace-flags.js";

export type ExecFlags = OptionFlags & OutputFlags & FilesOutFlags & WorkspaceFlags & Pick<ExecOptions, "watch">;

export function execCommand(path: string | undefined, command: string[], flags: ExecFlags): Promise<number> {
  return runInView(execJob({ ...withLibraryNames(flags), path, command }), path, flags, execExitCode);
}

/** Runs a job of one command on this process's own streams. `conclude` has the last word, and gives the exit code. */
export async function runInView(
  job: ReturnType<typeof execJob>,
  path: string | undefined,
  flags: ExecFlags,
  conclude: (result: RunResult) => number,
): Promise<number> {
  const { out, patch } = flags;
  const options = await optionsFrom(flags);
  checkReports(flags);

  const style = styleFor(process.stderr, process.env);
  const stderr = guarded(process.stderr, process.env);
  const stdout = flags.json ? undefined : guarded(process.stdout, process.env);
  // The command has no terminal, so it is not left waiting for one.
  const stdin = process.stdin.isTTY ? undefined : process.stdin;
  const remarks = new Remarks(stderr, style);

  return interruptible(async (signal) => {
    const result = await run(job, {
      ...options,
      signal,
      onEvent: remarks.show,
      stdin,
      stdout,
      stderr,
      out,
      patch,
    }).finally(() => {
      stdin?.destroy();
      return Promise.allSettled([stdout, stderr].map((stream) => stream && finished(stream.end())));
    });
    const printed = result.results[0]?.command?.stderr ?? "";
    process.stderr.write(
      (/[^\n]$/.test(printed) ? "\n" : "") +
        execReport(result, remarks.directory, { out, patch, path: path ?? "." }, style),
    );
    if (flags.json) printJson(result);
    await writeReports(result, remarks.directory, flags);
    return conclude(result);
  });
}
