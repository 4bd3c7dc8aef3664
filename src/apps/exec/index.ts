import { EXEC_FAILED } from "../../contract/errors.js";
import { exitCodeOf, type RunResult } from "../../contract/result.js";
import { INSTALL, type JobDefinition } from "../../jobs/definition.js";

export interface ExecOptions {
  /** The program and its arguments. No shell reads them. */
  command: string[];
  /** The folder whose copy the command starts in. The default is the working folder. */
  path?: string;
  /** Patterns as in .gitignore, for what the copy is to lack. */
  ignore?: string[];
  /** Any Linux image. */
  image?: string;
  env?: Record<string, string>;
  /** Install the project's dependencies first, from the user's own registries. */
  install?: boolean;
  /** A shell script that runs first. Allowed hosts are then open only while it runs. */
  prepare?: string;
  /** Report what the command did, as findings. */
  watch?: boolean;
  memoryMb?: number;
  cpus?: number;
  timeoutSeconds?: number;
  processes?: number;
  /** The room for new files, in each of the workspace, /tmp and the home folder. */
  scratchMb?: number;
}

/** One command on an exact copy of a folder. It is an ordinary job, which can be changed before it is run. */
export function execJob(options: ExecOptions): JobDefinition<[{ name: "exec"; command: string[] }]> {
  const { command, path = ".", ignore, image, env, prepare, watch, cpus, processes } = options;
  const limits = { memory_mb: options.memoryMb, scratch_mb: options.scratchMb, seconds: options.timeoutSeconds };
  const given = Object.entries({ ...limits, cpus, processes }).filter(([, limit]) => limit !== undefined);
  const worker = { name: "exec" as const, command, prepare, watch, image, env, workspace: true, exit_codes: "any" };
  const budget = Object.fromEntries(given);
  return {
    name: "exec",
    ...(options.install && { [INSTALL]: true }),
    inputs: [path],
    ...(ignore && { ignore }),
    slices: { by: "all" },
    workers: [Object.assign(worker, { budget })],
  };
}

/** The command's own, or 124 for a timeout, 137 for lack of memory and 125 for a failure of porthole's. */
export function execExitCode(run: RunResult): number {
  const [task] = run.results;
  const code = task?.command?.exit_code ?? EXEC_FAILED;
  if (code !== 0) return code;
  // The command succeeded, and its changes may still have been lost.
  if (!task?.accepted) return EXEC_FAILED;
  return exitCodeOf(run) === 1 ? 1 : 0;
}
