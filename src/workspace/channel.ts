import { setMaxListeners } from "node:events";
import type { Duplex } from "node:stream";
import { type Box, StartError } from "../backend/backend.js";
import { FrameDecoder } from "../contract/decoder.js";
import type { Confinement, Done, LeadFrame, Order, WorkerFrame, WorkerStreamFrame } from "../contract/frames.js";
import type { Fault } from "../contract/result.js";
import { type NumberedStream, type StreamFrame, Streams, writeStreamFrame } from "../contract/streams.js";
import { clip } from "../contract/text.js";
import { Capture } from "./capture.js";
import { SandboxLost } from "./lost.js";

const READY_MS = 60_000;
const HEARTBEAT_MS = 1000;
/** How long a worker with no task lives on when a lead falls silent and its connection stays open. */
const SILENCE_MS = 60_000;
/** The lead's own deadline comes first by this much, so that it is the lead that names a timeout. */
const GRACE_MS = 4000;
/** A timer that is set for longer fires at once. */
export const MAX_TIMER_MS: number = 2 ** 31 - 1;
/** Open at one time. One more is refused, as a busy server would refuse it. */
const MAX_CONNECTIONS = 1000;
const MAX_STDERR_BYTES = 16 * 2 ** 20;

/** The lead's end of one container's stdio. Whatever the container prints, this holds a bounded amount of it. */
export class Channel<Kind extends Box = Box> {
  /** The conversation, without the bytes of its streams. */
  readonly stdout = new Capture(512 * 1024, 1024);
  readonly stderr = new Capture(64 * 1024, 1024);
  confinement!: Confinement;
  /** Why the lead ended the conversation, if it did. The first reason wins. */
  fault: Fault | undefined;
  readonly #over = new AbortController();
  readonly #inbox: WorkerFrame[] = [];
  readonly #heartbeat = setInterval(() => this.#beat(), HEARTBEAT_MS).unref();
  readonly #streams = new Streams((frame, sent) => this.#sendStreamFrame(frame, sent));
  readonly #awaited = new Map<number, (done: Done | undefined) => void>();
  readonly #ports = new Map<string, (connection: Duplex) => void>();
  #lastOrder = 0;
  #connections = 0;
  #remainingMs = (): number => SILENCE_MS;
  #wake = () => {};

  private constructor(readonly box: Kind) {
    setMaxListeners(0, this.over);
    const decoder = new FrameDecoder((line) => this.stdout.add(line));
    box.stdin.on("error", () => {});
    box.stdout.on("data", (chunk: Buffer) => {
      for (const frame of decoder.push(chunk)) this.#receive(frame);
      if (decoder.breach) this.stop(decoder.breach);
      this.#wake();
    });
    box.stdout.on("end", () => this.#end()).on("close", () => this.#end());
    box.stderr.on("data", (chunk: Buffer) => {
      if (this.stderr.add(chunk) <= MAX_STDERR_BYTES) return;
      this.stop({ failure: "output-flood", reason: `the worker logged more than ${MAX_STDERR_BYTES} bytes` });
    });
  }

  /** Waits for the worker to say what its container looks like from inside. */
  static async open<Kind extends Box>(box: Kind, signal: AbortSignal): Promise<Channel<Kind>> {
    const channel = new Channel(box);
    const giveUp = () => channel.stop({ failure: "start-failed", reason: `it said nothing for ${READY_MS / 1000} s` });
    const timer = setTimeout(giveUp, signal.aborted ? 0 : READY_MS);
    signal.addEventListener("abort", giveUp);
    channel.send({ type: "hello" });
    const frame = await channel.next();
    clearTimeout(timer);
    signal.removeEventListener("abort", giveUp);
    if (frame?.type !== "ready") {
      const exit = channel.fault || frame ? undefined : await box.exit();
      const why = channel.fault?.reason ?? (exit ? `it ended (${exit.cause})` : "it spoke out of turn");
      const kind = exit?.cause === "evicted" ? "evicted" : "start-failed";
      await channel.destroy();
      throw new StartError(kind, `the worker did not start: ${why}. ${channel.stderr.lastWords()}`.trim());
    }
    channel.confinement = frame.confinement;
    return channel;
  }

  /** Fires when the worker has ended or has been stopped. */
  get over(): AbortSignal {
    return this.#over.signal;
  }

  send(frame: LeadFrame): void {
    if (!this.over.aborted) this.box.stdin.write(`${JSON.stringify(frame)}\n`);
  }

  /** Gives the worker's reply, or throws SandboxLost. */
  async ask(order: Order): Promise<Done> {
    const id = ++this.#lastOrder;
    this.send({ ...order, id });
    const done = this.over.aborted
      ? undefined
      : await new Promise<Done | undefined>((resolve) => this.#awaited.set(id, resolve));
    if (!done) throw new SandboxLost(await this.explainEnd());
    return done;
  }

  /** The worker learns of it from a frame that names its `id`. Send that before anything is written. */
  openStream(): NumberedStream {
    return this.#streams.openNext("odd");
  }

  /**
   * Takes each connection that the worker carries from a port. It may carry none from any other. What this gives ends that.
   * A port that is taken stays with its first taker, as the worker's socket does.
   */
  route(port: number, address: string, accept: (connection: Duplex) => void): () => void {
    const key = `${address}:${port}`;
    if ((this.#ports.get(key) ?? refuse) !== refuse) return () => {};
    this.#ports.set(key, accept);
    // A connection may already be on its way.
    return () => void this.#ports.set(key, refuse);
  }

  /** Says how long the worker is to live on if this process falls silent, as it does at a breakpoint. */
  keepAliveFor(remainingMs: () => number): void {
    this.#remainingMs = remainingMs;
    this.#beat();
  }

  /** Undefined once the worker has ended, or has been stopped. */
  async next(): Promise<WorkerFrame | undefined> {
    while (this.#inbox.length === 0 && !this.over.aborted) await new Promise<void>((resolve) => (this.#wake = resolve));
    return this.fault ? undefined : this.#inbox.shift();
  }

  stop(fault: Fault): void {
    this.fault ??= fault;
    void this.destroy();
  }

  destroy(): Promise<void> {
    this.#end();
    return this.box.destroy();
  }

  breach(what: string): void {
    this.stop({ failure: "protocol", reason: `the worker ${what}` });
  }

  /** Why the container ended with no result. The engine's word comes before the worker's, which is `claim`. */
  async explainEnd(claim?: Fault): Promise<Fault> {
    if (this.fault) return this.fault;
    const { cause, code } = await this.box.exit();
    if (cause === "out-of-memory") return { failure: cause, reason: "the container ran out of memory" };
    if (cause === "evicted") return { failure: cause, reason: "the container was evicted or deleted" };
    if (cause === "connection-lost") return { failure: cause, reason: "the connection to the container was lost" };
    const logged = this.stderr.lastWords();
    const log = logged && `; its log says: ${logged}`;
    if (claim) return { failure: claim.failure, reason: `the worker says: ${clip(claim.reason, 300)}${log}` };
    return { failure: "crash", reason: `the worker exited with code ${code} and no result${log}` };
  }

  #beat(): void {
    this.send({ type: "live", ms: Math.round(Math.min(this.#remainingMs() + GRACE_MS, MAX_TIMER_MS)) });
  }

  #receive(frame: WorkerFrame | WorkerStreamFrame | Done): void {
    if (this.over.aborted) return;
    if (frame.type === "done") this.#settle(frame);
    else if (frame.type === "leaving") this.send({ type: "leave" });
    else if (frame.type === "connect") this.#connect(frame);
    else if (!("stream" in frame)) this.#inbox.push(frame);
    else if (!this.#streams.receive(frame)) this.breach("broke the rules of a stream");
  }

  #settle(done: Done): void {
    this.#awaited.get(done.id)?.(done);
    if (!this.#awaited.delete(done.id)) this.breach("replied to an order that it was not given");
  }

  #connect({ stream, to }: { stream: number; to: string }): void {
    const accept = this.#ports.get(to);
    if (!accept || !this.#streams.isNext(stream, "even")) {
      this.breach("opened a stream that it may not");
      return;
    }
    const connection = this.#streams.open(stream).once("close", () => this.#connections--);
    if (++this.#connections > MAX_CONNECTIONS) connection.destroy();
    else accept(connection);
  }

  #sendStreamFrame(frame: StreamFrame, sent?: () => void): void {
    if (this.over.aborted) sent?.();
    else writeStreamFrame(this.box.stdin, frame, sent);
  }

  #end(): void {
    clearInterval(this.#heartbeat);
    this.#over.abort();
    this.#streams.close();
    for (const resolve of this.#awaited.values()) resolve(undefined);
    this.#wake();
  }
}

function refuse(connection: Duplex): void {
  connection.destroy();
}
