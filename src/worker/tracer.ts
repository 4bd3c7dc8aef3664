// Runs a command under strace, for `--watch`. The host reads the trace; nothing is judged in here.
import { type Readable, Transform, type Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { ownProgram } from "../contract/runtime.js";
import { TRACE_START, TRACED_CALLS } from "../contract/trace.js";

/** The command's exit reaches the tracer first, so its line is overdue by then unless the tracer was stopped. */
const LAST_LINE_MS = 5000;
const BATCH_MS = 20;

/** Tools that look for news of their own accord would be reported for it, as if the command had. */
const NO_CALLING_HOME = {
  npm_config_update_notifier: "false",
  npm_config_audit: "false",
  NO_UPDATE_NOTIFIER: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
};

const STRACE = [
  ...ownProgram("strace"),
  // The tracer steps aside into a session of its own, so the command stays its reaper's child and gets its signals.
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

/**
 * What runs `argv` with `env` under the tracer. Descriptor 3 takes the trace. It must be a socket, since a file or a
 * pipe could be opened by the command too.
 */
export function tracedCommand(argv: readonly string[], env: Record<string, string>): string[] {
  const sh = (script: string) => [...ownProgram("sh"), "-c", script, "sh"];
  // strace writes to its stderr, so the two change places around it.
  const tracer = [...sh('exec "$@" 4>&2 2>&3 3>&4 4>&-'), ...STRACE, ...sh('exec "$@" 2>&3 3>&-')];
  const variables = Object.entries({ ...NO_CALLING_HOME, ...env }).map(([name, value]) => `${name}=${value}`);
  // env would take a program with "=" in its name for one more variable.
  const start = argv[0]?.includes("=") ? sh('exec "$@"') : [];
  return [...tracer, ...ownProgram("env"), "-i", "--", ...variables, ...start, ...argv];
}

/**
 * Sends on the trace of the command `pid`, until the last of its processes has ended. Call what this gives when the
 * command has exited, and before its leftovers are killed, since the tracer is one of them.
 */
export function forwardTrace(trace: Readable, pid: number, to: Writable): () => Promise<void> {
  const batches = trace.pipe(inBatches());
  const ended = exitLineIn(batches, pid);
  to.write(`\n${TRACE_START}${pid}\n`);
  batches.pipe(to);
  return () => Promise.race([ended, sleep(LAST_LINE_MS, undefined, { ref: false })]);
}

/** strace writes each call in two parts. To send each on its own would cost more than to trace it. */
function inBatches(): Transform {
  const held: Buffer[] = [];
  let timer: NodeJS.Timeout | undefined;
  const release = () => {
    clearTimeout(timer);
    timer = undefined;
    if (held.length > 0) batches.push(Buffer.concat(held.splice(0)));
  };
  const batches = new Transform({
    transform(chunk: Buffer, _, done) {
      held.push(chunk);
      timer ??= setTimeout(release, BATCH_MS);
      // A stream holds its writer back only when it is given bytes in this call.
      if (batches.readableLength > 0) release();
      done();
    },
    flush: (done) => done(void release()),
  });
  return batches;
}

function exitLineIn(trace: Readable, pid: number): Promise<void> {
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
