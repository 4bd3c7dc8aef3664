import type { Duplex } from "node:stream";
import type { BoxSpec } from "../backend/backend.js";
import type { Contract } from "../contract/contract.js";
import { PortholeError } from "../contract/errors.js";
import type { MountedFile, Order } from "../contract/frames.js";
import { mountHash } from "../contract/protocol.js";
import type { Receipt } from "../contract/result.js";
import { clip } from "../contract/text.js";
import { redactCommand } from "../material/withheld.js";
import type { HostRule } from "../network/hosts.js";
import { Watch } from "../watch/watch.js";
import { admitOrWarn } from "./admission.js";
import { Capture } from "./capture.js";
import { Channel } from "./channel.js";
import {
  type CommandEnd,
  type CommandOptions,
  type OutputName,
  type RunOptions,
  runCommand,
  STOP_CODES,
} from "./command.js";
import { Hosts } from "./hosts.js";
import type { Part } from "./install/plan.js";
import { limitWarning } from "./limits.js";
import { cancelled, SandboxLost } from "./lost.js";
import type { RunScope } from "./scope.js";

const KEPT_BYTES = 256 * 1024;
/** For any order but a command, which has its own time. */
const ORDER_MS = 10 * 60_000;
const MAX_RECORDED_CHARS = 10_000;

/** What a container is for. */
export interface SandboxPlan {
  /** The attempt that it serves, in the run's record. */
  id: string;
  contract: Contract;
  network: BoxSpec["network"];
  /** Those that its programs may reach. */
  hosts: readonly HostRule[];
  /** Whether the project's dependencies are installed first. By default the operator's `install` decides. */
  install?: boolean;
  /** What else is installed from the user's registries, and kept with the rest. */
  tools?: Part[];
  /** The files that a model may read and cite. */
  files?: MountedFile[];
  /** The real path of the folder that its tree comes from. What is kept between runs is kept for that folder alone. */
  folder?: string;
  /** Nobody may be there to remove it, or to ask why it ended. */
  isLasting?: boolean;
  /** The names of the services that it may reach. */
  hostNames?: BoxSpec["hostNames"];
  /** Ends the container. */
  signal: AbortSignal;
}

export interface CommandResult extends Omit<CommandEnd, "hit"> {
  /** Of more than 512 KB, the middle is cut out, and marked. */
  stdout: string;
  stderr: string;
}

export interface Listener extends AsyncDisposable {
  /** Connections that are open stay so. */
  close(): void;
}

export function installs({ install, tools = [] }: SandboxPlan): boolean {
  return Boolean(install) || tools.length > 0;
}

export function hasWayOut(plan: SandboxPlan): boolean {
  return plan.hosts.length > 0 || installs(plan);
}

/** A result has 256 KB of the start of each output, and as much of its end. */
export function keptOutput(): Record<OutputName, Capture> {
  return { stdout: new Capture(KEPT_BYTES, KEPT_BYTES), stderr: new Capture(KEPT_BYTES, KEPT_BYTES) };
}

/** One admitted container, in which any number of commands run, side by side. Each method throws SandboxLost once it has ended. */
export class Sandbox {
  readonly watch: Watch | undefined;
  /** Undefined with no proxy. A watched container has one even with no host to reach, to show what it tries. */
  readonly hosts: Hosts | undefined;
  readonly #cleanUps: (() => unknown)[] = [];
  readonly #traces = new Set<Promise<unknown>>();
  #commands = 0;
  #closing: Promise<void> | undefined;

  constructor(
    readonly scope: RunScope,
    readonly plan: SandboxPlan,
    readonly channel: Channel,
    /** Of all that it is given. */
    readonly sha256: string,
  ) {
    const { contract, signal, network } = plan;
    this.watch = contract.kind === "command" && contract.watch ? new Watch() : undefined;
    this.hosts = network === "none" && (hasWayOut(plan) || this.watch) ? new Hosts(this) : undefined;
    const cancel = () => channel.stop(cancelled(signal));
    signal.addEventListener("abort", cancel);
    this.over.addEventListener("abort", () => signal.removeEventListener("abort", cancel));
    if (signal.aborted) cancel();
  }

  /** A container with no slice, delivered and ready for commands. */
  static async startBare(scope: RunScope, plan: SandboxPlan, spec: BoxSpec): Promise<Sandbox> {
    const channel = await Channel.open(await (await scope.backend()).start(spec, []), scope.signal);
    const box = new Sandbox(scope, plan, channel, mountHash([]));
    try {
      await admitOrWarn(scope, plan.contract, spec, channel);
      await box.deliver();
      return box;
    } catch (error) {
      await box.close();
      throw error;
    }
  }

  /** Fires when the container has ended, for any reason. */
  get over(): AbortSignal {
    return this.channel.over;
  }

  /** How many commands have been started. */
  get commands(): number {
    return this.#commands;
  }

  /** What the engine says that it applied, and what the container looked like from inside. */
  get isolation(): Receipt["sandbox"] {
    return { applied: this.channel.box.settings, inside: this.channel.confinement };
  }

  /** Tells the worker of its slice, and waits for its proof that it has exactly what the host gave. */
  async deliver(tree?: number, sha256: string = this.sha256): Promise<void> {
    const { channel, plan } = this;
    channel.send({ type: "task", attempt_id: plan.id, env: plan.contract.env, files: plan.files ?? [], tree });
    const proof = await channel.next();
    if (proof?.type === "mounted" && proof.sha256 === sha256) return;
    const reason = "what the worker sees at /slice is not what was staged for it";
    if (proof) channel.stop({ failure: "mount-mismatch", reason });
    throw new SandboxLost(await channel.explainEnd());
  }

  /** Runs a program, or a shell script, and gives what it printed. What it leaves running goes on. */
  async exec(program: string[] | string, options: RunOptions = {}): Promise<CommandResult> {
    const kept = keptOutput();
    const onOutput: CommandOptions["onOutput"] = (chunk, stream) => {
      kept[stream].add(chunk);
      options.onOutput?.(chunk, stream);
    };
    const { timeoutSeconds = this.plan.contract.budget.seconds } = options;
    const { hit: _, ...end } = await this.run(program, { ...options, timeoutSeconds, onOutput });
    return { ...end, stdout: kept.stdout.bytes().toString(), stderr: kept.stderr.bytes().toString() };
  }

  /** `exec`, for a caller that keeps the output and the time itself. */
  async run(program: string[] | string, options: RunOptions = {}): Promise<CommandEnd> {
    if (options.signal?.aborted) return { exit_code: STOP_CODES.aborted, stopped: "aborted", hit: [] };
    const { scope } = this;
    const watch = options.isUnwatched ? undefined : this.watch;
    const [attempt_id, number, started] = [this.plan.id, ++this.#commands, Date.now()];
    const command = redactCommand([program].flat()).map((word) => clip(word, MAX_RECORDED_CHARS));
    scope.emit({ type: "command-started", attempt_id, number, command, cwd: options.cwd });

    const taps = watch && { stdout: watch.tap("its stdout"), stderr: watch.tap("its stderr") };
    const onOutput: CommandOptions["onOutput"] = (data, stream) => {
      taps?.[stream](data);
      options.onOutput?.(data, stream);
    };
    const order = { command: number, program, trace: watch && this.#traceFor(watch) };
    const end = await runCommand(this.channel, order, { ...options, onOutput });
    scope.emit({ type: "command-ended", attempt_id, number, exit_code: end.exit_code, ms: Date.now() - started });
    for (const limit of end.hit) if (limit !== end.stopped) scope.warn(limitWarning(limit, this.plan.contract));
    return end;
  }

  /** Variables for all later commands. The user's own beat them. */
  setEnv(env: Record<string, string>): void {
    this.channel.send({ type: "set-env", env });
  }

  /** Listens on a port of the container's loopback, and hands each connection to `accept`. */
  async listen(port: number, accept: (connection: Duplex) => void, address = "127.0.0.1"): Promise<Listener> {
    const stopRouting = this.channel.route(port, address, accept);
    await this.order({ type: "listen", port, address }, `Cannot listen on ${address}:${port}`).catch((error) => {
      stopRouting();
      throw error;
    });
    const close = () => {
      stopRouting();
      this.channel.send({ type: "stop-listening", port, address });
    };
    return { close, [Symbol.asyncDispose]: async () => close() };
  }

  /** A connection to a port of the container's loopback. It closes at once if nothing listens there. */
  connect(port: number): Duplex {
    const stream = this.channel.openStream();
    this.channel.send({ type: "dial", port, stream: stream.id });
    return stream;
  }

  /** Kills every process but the worker. */
  async killAll(): Promise<void> {
    await this.order({ type: "kill-all" }, "Cannot end the container's processes");
    await Promise.all(this.#traces);
  }

  /** Has the worker do something. If it cannot, the error's message starts with `failing`. */
  async order(order: Order, failing: string, remedy = "Try again."): Promise<void> {
    const late = { failure: "timeout", reason: `the worker gave no reply for ${ORDER_MS / 1000} s` } as const;
    const timer = setTimeout(() => this.channel.stop(late), ORDER_MS);
    const { error } = await this.channel.ask(order).finally(() => clearTimeout(timer));
    if (error !== undefined) throw new PortholeError("input", `${failing}: ${error}.`, remedy);
  }

  /** `close` runs these, the latest first, and then removes the container. */
  defer(cleanUp: () => unknown): void {
    this.#cleanUps.unshift(cleanUp);
  }

  /** It is idempotent. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #close(): Promise<void> {
    const errors: unknown[] = [];
    for (const cleanUp of this.#cleanUps) await (async () => cleanUp())().catch((error) => errors.push(error));
    this.channel.stop({ failure: "cancelled", reason: "it was closed" });
    await this.remove();
    if (errors.length > 0) throw errors[0];
  }

  protected remove(): Promise<unknown> {
    return this.channel.destroy();
  }

  /** A command's trace goes on for as long as any of its processes does. */
  #traceFor(watch: Watch): number {
    const [stream, reader] = [this.channel.openStream(), watch.follow()];
    stream.on("data", (chunk: Buffer) => reader.write(chunk)).once("end", () => stream.destroy());
    const ended = new Promise((done) => stream.once("close", done)).then(() => {
      reader.end();
      this.#traces.delete(ended);
    });
    this.#traces.add(ended);
    return stream.id;
  }
}
