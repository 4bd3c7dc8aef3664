import type { Duplex } from "node:stream";
import type { LeadFrame, LeadReply, StreamHeader, WorkerFrame } from "../contract/frames.js";
import { FIRST_CONNECTION } from "../contract/protocol.js";
import { type StreamFrame, Streams, writeStreamFrame } from "../contract/streams.js";

const FIRST_WORD_MS = 120_000;
const LAST_CHANCE_MS = 200;
const NEWLINE = 0x0a;
const ABANDONED = 75;

type Of<Type> = Extract<LeadFrame, { type: Type }>;

/**
 * The line to the lead. The worker is the container's first process, so when it exits, everything in the container dies.
 * It does so when the lead is gone or has let its time run out, which is what leaves no orphans.
 */
export class Link {
  readonly #inbox: LeadFrame[] = [];
  readonly #streams = new Streams((frame, sent) => writeStreamFrame(process.stdout, frame, sent));
  readonly #opened = new Map<number, Duplex>();
  readonly #line: Buffer[] = [];
  /** What is still to come of a `data` frame. */
  #owed = { stream: 0, bytes: 0 };
  #lastConnection = FIRST_CONNECTION;
  #wake = () => {};
  #timer: NodeJS.Timeout | undefined;

  constructor() {
    this.#liveFor(FIRST_WORD_MS);
    process.stdout.on("error", abandon);
    process.stdin.on("end", abandon).on("error", abandon);
    process.stdin.on("data", (chunk: Buffer) => this.#read(chunk));
  }

  send(frame: WorkerFrame): void {
    process.stdout.write(`${JSON.stringify(frame)}\n`);
  }

  async next<Type extends LeadFrame["type"]>(...types: Type[]): Promise<Of<Type>> {
    while (this.#inbox.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve));
    const frame = this.#inbox.shift();
    if (!types.some((type) => type === frame?.type)) throw new Error(`the lead sent "${frame?.type}" out of turn`);
    return frame as Of<Type>;
  }

  request(frame: Extract<WorkerFrame, { type: "http" | "ask" }>): Promise<LeadReply> {
    this.send(frame);
    return this.next("reply");
  }

  /** A stream's first bytes may arrive before the frame that names it has been acted on. */
  stream(id: number): Duplex {
    const stream = this.#opened.get(id) ?? this.#streams.open(id);
    this.#opened.set(id, stream);
    return stream;
  }

  /** A new stream, for a connection to the proxy. */
  connect(): Duplex {
    const stream = ++this.#lastConnection;
    process.stdout.write(`${JSON.stringify({ type: "connect", stream })}\n`);
    return this.#streams.open(stream);
  }

  /** Exits once all that was sent has been written. */
  close(code: number): Promise<never> {
    return new Promise(() => process.stdout.write("", () => process.exit(code)));
  }

  #read(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      if (this.#owed.bytes > 0) {
        const payload = chunk.subarray(at, at + this.#owed.bytes);
        this.#owed.bytes -= payload.length;
        at += payload.length;
        this.#toStream({ type: "data", stream: this.#owed.stream, payload });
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
      case "live":
        this.#liveFor(frame.ms);
        break;
      case "data":
        this.#owed = frame;
        break;
      case "taken":
      case "end":
      case "close":
        this.#toStream(frame);
        break;
      default:
        this.#inbox.push(frame);
        this.#wake();
    }
  }

  #toStream(frame: StreamFrame): void {
    if (frame.stream < FIRST_CONNECTION) this.stream(frame.stream);
    this.#streams.receive(frame);
  }

  /** After long work of the worker's own, timers run before the heartbeats that have queued up. Those get their turn. */
  #liveFor(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (this.#timer = setTimeout(abandon, LAST_CHANCE_MS)), ms);
  }
}

function abandon(): never {
  process.exit(ABANDONED);
}
