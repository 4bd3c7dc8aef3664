// One command, from its start to the end of its own process. What it leaves running goes on.
import { closeSync, readSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { CommandExit } from "../contract/frames.js";
import { type Launch, Reaper } from "./reaper.js";
import { forwardTrace, tracedCommand } from "./tracer.js";

const CANNOT_RUN = 126;
const CHUNK_BYTES = 64 * 1024;
/** The most that a program can make a pipe hold. */
const PIPE_BYTES = 2 ** 20;

export interface Stdio {
  stdin?: Readable;
  stdout: Writable;
  stderr: Writable;
  /** With this, the command runs under the tracer. */
  trace?: Writable;
}

export class Command {
  readonly exit: Promise<CommandExit>;
  readonly #reaper: Reaper;
  #killing: Promise<void> | undefined;
  #launching: Promise<unknown> | undefined;

  /** `conclude` is given the exit code, and may still kill what is left. */
  constructor(launch: Launch, stdio: Stdio, conclude: (code: number) => Promise<CommandExit>) {
    this.#reaper = new Reaper(stdio.trace !== undefined);
    this.exit = this.#run(launch, stdio).then(conclude);
  }

  /** Resolves when none of its processes is left. */
  get gone(): Promise<unknown> {
    return this.#reaper.gone;
  }

  kill(): Promise<void> {
    this.#killing ??= Promise.resolve(this.#launching).then(() => this.#reaper.kill());
    return this.#killing;
  }

  /** Gives its exit code as a shell does: 127 for a program that is missing, and 126 for one that cannot be run. */
  async #run(launch: Launch, stdio: Stdio): Promise<number> {
    const launching = this.#launch(launch, stdio);
    this.#launching = launching;
    const { pid, finishers } = await launching;
    if (pid === undefined) stdio.stderr.write(`${launch.argv[0]}: cannot be run (no process can be started)\n`);
    const lastTraced = stdio.trace && pid && forwardTrace(this.#reaper.trace, pid, stdio.trace);
    const code = pid === undefined ? CANNOT_RUN : await this.#reaper.exitCodeOf(pid);
    if (lastTraced) await lastTraced();
    else stdio.trace?.end();
    await this.#killing;
    for (const finish of finishers) finish();
    stdio.stdin?.destroy();
    stdio.stdout.end();
    stdio.stderr.end();
    return code;
  }

  async #launch(launch: Launch, stdio: Stdio): Promise<{ pid?: number; finishers: (() => void)[] }> {
    const pipes = await this.#reaper.openPipes().catch(() => undefined);
    if (!pipes) return { finishers: [] };
    // When one end closes, so does the other, and the program meets that as it would in a shell's pipeline.
    if (stdio.stdin) pipeline(stdio.stdin, new Socket({ fd: pipes.stdin, readable: false })).catch(() => {});
    else closeSync(pipes.stdin);
    const finishers = [carry(pipes.stdout, stdio.stdout), carry(pipes.stderr, stdio.stderr)];
    // The tracer is porthole's own program, which an image's variables could break.
    const traced = stdio.trace && { ...launch, argv: tracedCommand(launch.argv, launch.env), env: {} };
    return { pid: await this.#reaper.launch(traced ?? launch), finishers };
  }
}

/**
 * Carries a pipe's bytes to `to`. What this gives hands over all that has been written so far. A server that still
 * holds the pipe may go on writing, and that is dropped.
 */
function carry(fd: number, to: Writable): () => void {
  const from = new Socket({ fd, writable: false }).on("error", () => {});
  const hangUp = () => from.destroy();
  from.pipe(to.once("close", hangUp), { end: false });
  if (to.destroyed) hangUp();
  return () => {
    from.unpipe(to.off("close", hangUp));
    if (from.destroyed) return;
    for (let held = from.read(); held; held = from.read()) to.write(held);
    for (let bytes = 0; bytes < PIPE_BYTES; ) {
      const chunk = readNow(fd);
      if (chunk.length === 0) break;
      to.write(chunk);
      bytes += chunk.length;
    }
    from.resume();
  };
}

function readNow(fd: number): Buffer {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    return chunk.subarray(0, readSync(fd, chunk));
  } catch {
    // The pipe is empty, and still has a writer.
    return chunk.subarray(0, 0);
  }
}
