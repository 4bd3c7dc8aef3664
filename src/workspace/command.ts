// The lead's side of one command: its input, its output, and the ways in which it is stopped.
import { Readable, type Writable } from "node:stream";
import { PortholeError } from "../contract/errors.js";
import type { Limit, RunOrder } from "../contract/frames.js";
import { type Channel, MAX_TIMER_MS } from "./channel.js";
import { SandboxLost } from "./lost.js";

/** How long a worker may take to kill a command, before its whole container goes instead. */
const KILL_MS = 15_000;

export type OutputName = "stdout" | "stderr";

export interface CommandOptions {
  /** The folder to start in, from the workspace's top. */
  cwd?: string;
  /** Variables for this command alone. */
  env?: Record<string, string>;
  stdin?: string | Uint8Array | Readable;
  /** Then the command's processes are killed, and its exit code is 124. */
  timeoutSeconds?: number;
  /** Kills the command's processes. Its exit code is then 130. */
  signal?: AbortSignal;
  /** Gets every byte as it is printed: neither redacted nor safe for a terminal. */
  onOutput?(chunk: Buffer, stream: OutputName): void;
}

export interface RunOptions extends CommandOptions {
  /** They are not ended. A slow reader slows the command, and one that has gone closes its pipe, as in a pipeline. */
  pipeTo?: Partial<Record<OutputName, Writable>>;
  /** It is porthole's own, and what it does is not the project's doing. */
  isUnwatched?: boolean;
}

/** What has ended a command that did not end by itself, and the exit code that stands for that. */
export const STOP_CODES = { timeout: 124, aborted: 130, memory: 137 } as const;

export interface CommandEnd {
  /** As a shell gives it: 127 for a program that is missing, and 128 plus the number of a signal. */
  exit_code: number;
  stopped?: keyof typeof STOP_CODES;
  /** The limits that the container reached meanwhile. */
  hit: Limit[];
}

/** Resolves once the command's own process has ended, and all that it printed has been taken. */
export async function runCommand(
  channel: Channel,
  order: Pick<RunOrder, "command" | "program"> & { trace?: number },
  { cwd, env, stdin: input, timeoutSeconds, signal, onOutput, pipeTo }: RunOptions,
): Promise<CommandEnd> {
  const [stdout, stderr] = [channel.openStream(), channel.openStream()];
  const stdin = input === undefined ? undefined : channel.openStream().resume();
  const { command, program, trace } = order;
  const streams = { stdout: stdout.id, stderr: stderr.id, stdin: stdin?.id, trace };
  const replied = channel.ask({ type: "run", command, program, cwd, env, streams });
  const stopFeeding = stdin && input !== undefined ? feed(input, stdin) : undefined;

  const stop = new Stopper(channel, command, timeoutSeconds, signal);
  let thrown: { error: unknown } | undefined;
  const taken = Object.entries({ stdout, stderr }).map(([key, stream]) => {
    const name = key as OutputName;
    stream.on("data", (chunk: Buffer) => {
      try {
        if (!thrown) onOutput?.(chunk, name);
      } catch (error) {
        thrown = { error };
        stop.now("aborted");
      }
    });
    if (pipeTo?.[name]) pipeWhileRead(stream, pipeTo[name], stop.signal);
    return new Promise((done) => stream.once("end", () => stream.destroy()).once("close", done));
  });

  const [outcome] = await Promise.allSettled([replied]);
  stop.disarm();
  stopFeeding?.();
  stdin?.destroy();
  if (outcome.status === "fulfilled" && !outcome.value.exit) for (const unused of [stdout, stderr]) unused.destroy();
  await Promise.all(taken);
  stop.forget();

  const { exit, error } = await replied;
  if (thrown) throw thrown.error;
  if (channel.fault) throw new SandboxLost(channel.fault);
  if (!exit) throw new PortholeError("usage", `The command cannot start: ${error}.`, "Correct it, and run it again.");
  const starved = exit.code === STOP_CODES.memory && exit.hit.includes("memory");
  const stopped = stop.reason ?? (starved ? "memory" : undefined);
  return { exit_code: stopped ? STOP_CODES[stopped] : exit.code, ...(stopped && { stopped }), hit: exit.hit };
}

/** Has a command killed when its time is up or its signal fires. The first reason wins. */
class Stopper {
  reason: CommandEnd["stopped"];
  readonly #stopped = new AbortController();
  readonly #onAbort = () => this.now("aborted");
  readonly #onLoss = () => this.#stopped.abort();
  #timer: NodeJS.Timeout | undefined;
  #hasEnded = false;

  constructor(
    private readonly channel: Channel,
    private readonly command: number,
    seconds: number | undefined,
    private readonly outer: AbortSignal | undefined,
  ) {
    if (seconds !== undefined)
      this.#timer = setTimeout(() => this.now("timeout"), Math.min(seconds * 1000, MAX_TIMER_MS));
    outer?.addEventListener("abort", this.#onAbort);
    channel.over.addEventListener("abort", this.#onLoss);
  }

  /** Fires when nobody is to wait for a reader any more. */
  get signal(): AbortSignal {
    return this.#stopped.signal;
  }

  now(reason: "timeout" | "aborted"): void {
    this.#stopped.abort();
    if (this.reason || this.#hasEnded) return;
    this.reason = reason;
    this.channel.send({ type: "kill", command: this.command });
    clearTimeout(this.#timer);
    const stuck = { failure: "timeout", reason: `a command could not be stopped within ${KILL_MS / 1000} s` } as const;
    this.#timer = setTimeout(() => this.channel.stop(stuck), KILL_MS);
  }

  /** The command has ended. Its output may still be on its way. */
  disarm(): void {
    this.#hasEnded = true;
    clearTimeout(this.#timer);
  }

  forget(): void {
    this.outer?.removeEventListener("abort", this.#onAbort);
    this.channel.over.removeEventListener("abort", this.#onLoss);
  }
}

/** What this gives leaves the rest of the input to its owner. */
function feed(input: string | Uint8Array | Readable, stdin: Writable): () => void {
  const source = input instanceof Readable ? input : Readable.from([Buffer.from(input)]);
  const end = () => stdin.end();
  source.once("error", end).pipe(stdin);
  return () => source.off("error", end).unpipe(stdin);
}

/** When the reader has seen enough, as `head` has, the command finds its pipe closed. */
function pipeWhileRead(from: Readable, to: Writable, stopped: AbortSignal): void {
  const [hangUp, goOn] = [() => from.destroy(), () => from.resume()];
  to.on("error", hangUp).on("close", hangUp).on("drain", goOn);
  from.once("close", () => to.off("error", hangUp).off("close", hangUp).off("drain", goOn));
  from.on("data", (chunk: Buffer) => to.write(chunk) || stopped.aborted || from.pause());
  stopped.addEventListener("abort", goOn);
  if (to.destroyed) hangUp();
}
