import type { Duplex, Readable, Writable } from "node:stream";
import { messageOf } from "../contract/errors.js";
import type { Done, LeadFrame, LeadReply, StreamHeader, WorkerFrame } from "../contract/frames.js";
import { Streams, writeStreamFrame } from "../contract/streams.js";

const FIRST_WORD_MS = 120_000;
const LAST_CHANCE_MS = 200;
const NEWLINE = 0x0a;
const ABANDONED = 75;

type Outcome = Pick<Done, "exit">;

/** A handler must accept the streams that its frame names before it awaits anything: their bytes follow at once. */
export type Handlers = {
  [Frame in LeadFrame as Frame["type"]]?: (frame: Frame) => void | Promise<void> | Promise<Outcome>;
};

interface Stdio {
  stdin: Readable;
  stdout: Writable;
  exit(code: number): void;
}

/**
 * The line to the lead. The worker is the container's first process, so when it exits, everything in the container dies.
 * It does so when the lead is gone or has let its time run out, which is what leaves no orphans.
 */
export class Link {
  readonly #handlers: Handlers = { live: ({ ms }) => this.#liveFor(ms) };
  readonly #streams = new Streams((frame, sent) => writeStreamFrame(this.stdio.stdout, frame, sent));
  readonly #line: Buffer[] = [];
  /** What is still to come of a `data` frame. */
  #owed = { stream: 0, bytes: 0 };
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly stdio: Stdio) {
    const abandon = () => stdio.exit(ABANDONED);
    this.#liveFor(FIRST_WORD_MS);
    stdio.stdout.on("error", abandon);
    stdio.stdin.on("end", abandon).on("error", abandon);
    stdio.stdin.on("data", (chunk: Buffer) => this.#read(chunk));
  }

  /** Takes these kinds of frame from now on. */
  serve(handlers: Handlers): void {
    Object.assign(this.#handlers, handlers);
  }

  send(frame: WorkerFrame | Done | StreamHeader): void {
    this.stdio.stdout.write(`${JSON.stringify(frame)}\n`);
  }

  request(frame: Extract<WorkerFrame, { type: "http" | "ask" }>): Promise<LeadReply> {
    this.send(frame);
    return new Promise((reply) => this.serve({ reply }));
  }

  /** A stream that the lead has opened. */
  accept(id: number): Duplex {
    return this.#streams.open(id);
  }

  /** Nothing comes in on it, but only a stream that is read learns that the lead has closed it. */
  acceptOutput(id: number): Writable {
    return this.accept(id).resume();
  }

  /** A new stream, for a connection to an `address:port` on which the lead listens. */
  connect(to: string): Duplex {
    const stream = this.#streams.openNext("even");
    this.send({ type: "connect", stream: stream.id, to });
    return stream;
  }

  /** Exits once the lead has all that was sent. Podman drops what it has not passed on when a container ends. */
  close(code: number): void {
    this.serve({ leave: () => this.stdio.exit(code) });
    this.send({ type: "leaving" });
  }

  #read(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      if (this.#owed.bytes > 0) {
        const payload = chunk.subarray(at, at + this.#owed.bytes);
        this.#owed.bytes -= payload.length;
        at += payload.length;
        this.#streams.receive({ type: "data", stream: this.#owed.stream, payload });
        continue;
      }
      const end = chunk.indexOf(NEWLINE, at) + 1;
      this.#line.push(chunk.subarray(at, end || chunk.length));
      if (end === 0) return;
      this.#receive(JSON.parse(Buffer.concat(this.#line.splice(0)).toString()));
      at = end;
    }
  }

  #receive(frame: LeadFrame | Exclude<StreamHeader, { type: "connect" }>): void {
    switch (frame.type) {
      case "data":
        this.#owed = frame;
        break;
      case "taken":
      case "end":
      case "close":
        this.#streams.receive(frame);
        break;
      default:
        void this.#obey(frame);
    }
  }

  /** An order's failure is its reply. Any other ends the worker. */
  async #obey(frame: LeadFrame): Promise<void> {
    const handle = this.#handlers[frame.type] as ((frame: LeadFrame) => Promise<Outcome | undefined>) | undefined;
    if (!handle) throw new Error(`the lead sent "${frame.type}" out of turn`);
    if (!("id" in frame)) return void (await handle(frame));
    try {
      this.send({ type: "done", id: frame.id, ...(await handle(frame)) });
    } catch (error) {
      this.send({ type: "done", id: frame.id, error: messageOf(error).slice(0, 500) });
    }
  }

  /** After long work of the worker's own, timers run before the heartbeats that have queued up. Those get their turn. */
  #liveFor(ms: number): void {
    const lastChance = () => (this.#timer = setTimeout(() => this.stdio.exit(ABANDONED), LAST_CHANCE_MS).unref());
    clearTimeout(this.#timer);
    this.#timer = setTimeout(lastChance, ms).unref();
  }
}
