import { finished } from "node:stream/promises";
import { type ExecOptions, execExitCode, execJob } from "../apps/exec/index.js";
import type { RunEvent } from "../contract/events.js";
import { printable } from "../contract/text.js";
import { run } from "../library/run.js";
import { execReport } from "../report/exec.js";
import { guarded } from "../report/live-output.js";
import { styleFor } from "../report/style.js";
import { interruptible } from "./interrupt.js";
import { type OptionFlags, optionsFrom } from "./options.js";
import { checkOutputs, type FilesOutFlags, type OutputFlags, printJson, writeReports } from "./outputs.js";

type ExecFlags = OptionFlags &
  OutputFlags &
  FilesOutFlags &
  Pick<ExecOptions, "image" | "env" | "prepare" | "watch" | "cpus" | "processes"> & {
    memory?: number;
    timeout?: number;
    scratch?: number;
  };

export async function execCommand(path: string | undefined, command: string[], flags: ExecFlags): Promise<number> {
  const { memory: memoryMb, timeout: timeoutSeconds, scratch: scratchMb, out, patch } = flags;
  const job = execJob({ ...flags, path, command, memoryMb, timeoutSeconds, scratchMb });
  const options = await optionsFrom(flags);
  await checkOutputs(flags);

  const style = styleFor(process.stderr, process.env);
  const stderr = guarded(process.stderr, process.env);
  const stdout = flags.json ? undefined : guarded(process.stdout, process.env);
  // The command has no terminal, so it is not left waiting for one.
  const stdin = process.stdin.isTTY ? undefined : process.stdin;
  let directory = "";
  const onEvent = (event: RunEvent) => {
    if (event.type === "run-started") directory = event.directory;
    if (event.type !== "progress" && event.type !== "warning") return;
    const look = event.type === "warning" ? "yellow" : "dim";
    stderr.write(`${style("dim", "porthole:")} ${style(look, printable(event.message))}\n`);
  };

  return interruptible(async (signal) => {
    const result = await run(job, { ...options, signal, onEvent, stdin, stdout, stderr, out, patch }).finally(() => {
      stdin?.destroy();
      return Promise.allSettled([stdout, stderr].map((stream) => stream && finished(stream.end())));
    });
    const printed = result.results[0]?.command?.stderr ?? "";
    process.stderr.write(
      (/[^\n]$/.test(printed) ? "\n" : "") + execReport(result, directory, { out, patch, path: path ?? "." }, style),
    );
    if (flags.json) printJson(result);
    await writeReports(result, directory, flags);
    return execExitCode(result);
  });
}
