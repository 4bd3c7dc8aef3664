// Runs a command under strace, for `--watch`. The host reads the trace; nothing is judged in here.
import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Readable, Writable } from "node:stream";
import { ownProgram } from "../contract/runtime.js";
import { type Decoy, TRACE_START, TRACED_CALLS } from "../contract/trace.js";

/** The command's exit reaches the tracer first, so its line is overdue by then unless the tracer was stopped. */
const LAST_LINE_MS = 5000;

const STRACE = [
  ...ownProgram("strace"),
  // The tracer steps aside into a session of its own, so the command stays the worker's child and gets its signals.
  "-DDD",
  "-f",
  "--seccomp-bpf",
  "-q",
  // Only signals that never kill are left out, since a death by any of these would get no line.
  "-e",
  "signal=!SIGCHLD,SIGURG,SIGWINCH",
  // Descriptors come with their paths, and strings in hex, so that no name can pass for part of a line.
  "-y",
  "-xx",
  "-s",
  "512",
  "-e",
  `trace=/^(${TRACED_CALLS.join("|")})$`,
  // Files can be opened through io_uring with no system call to see. Programs do without it, as on an older kernel.
  "-e",
  "inject=io_uring_setup:error=ENOSYS",
];

export interface Traced {
  child: ChildProcess;
  /** Call it when the command has exited, and before its leftovers are killed, since the tracer is one of them. */
  lastLine(): Promise<void>;
}

export function plantDecoys(home: string, decoys: readonly Decoy[]): void {
  for (const { path, text } of decoys) {
    mkdirSync(dirname(`${home}/${path}`), { recursive: true, mode: 0o700 });
    writeFileSync(`${home}/${path}`, text, { mode: 0o600 });
  }
}

/** Starts `argv` on the three descriptors `stdio`, and ends `to` after the last of its trace. */
export function spawnTraced(
  argv: readonly string[],
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
  [stdin, stdout, stderr]: readonly number[],
  to: Writable,
): Traced {
  // The trace goes to strace's stderr, which is a socket: a file or a pipe could be opened by the command too.
  const restoreStderr = [...ownProgram("sh"), "-c", 'exec "$@" 2>&3 3>&-', "sh"];
  const variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
  // env would take a program with "=" in its name for one more variable.
  const start = argv[0]?.includes("=") ? [...ownProgram("sh"), "-c", 'exec "$@"', "sh"] : [];
  const [loader = "", ...args] = [...STRACE, ...restoreStderr, ...ownProgram("env"), "-i", "--", ...variables];
  const child = spawn(loader, [...args, ...start, ...argv], {
    cwd,
    stdio: [stdin, stdout, "pipe", stderr],
    detached: true,
  });
  const trace = child.stderr as Readable;
  const ended = exitLineIn(trace, child.pid);
  to.write(`\n${TRACE_START}${child.pid}\n`);
  trace.pipe(to);
  return {
    child,
    lastLine: () => Promise.race([ended, new Promise<void>((late) => setTimeout(late, LAST_LINE_MS).unref())]),
  };
}

function exitLineIn(trace: Readable, pid: number | undefined): Promise<void> {
  // strace leaves out the number when only one process is left.
  const exitLine = new RegExp(String.raw`\n(\[pid +${pid}\] )?\+\+\+ (exited|killed) .*\n`);
  let tail = "";
  return new Promise((resolve) => {
    trace.on("close", resolve).on("data", (chunk: Buffer) => {
      const text = tail + chunk.toString("latin1");
      if (exitLine.test(text)) resolve();
      tail = text.slice(-100);
    });
  });
}
