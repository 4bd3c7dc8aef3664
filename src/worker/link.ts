import type { Duplex } from "node:stream";
import type { LeadFrame, LeadReply, LeadStreamFrame, WorkerFrame } from "../contract/frames.js";
import { FIRST_CONNECTION } from "../contract/protocol.js";
import { type StreamFrame, Streams } from "../contract/streams.js";

const FIRST_WORD_MS = 120_000;
const LAST_CHANCE_MS = 200;
const ABANDONED = 75;

type Of<Type> = Extract<LeadFrame, { type: Type }>;

/**
 * The line to the lead. The worker is the container's first process, so when it exits, everything in the container dies.
 * It does so when the lead is gone or has let its time run out, which is what leaves no orphans.
 */
export class Link {
  readonly #inbox: LeadFrame[] = [];
  readonly #streams = new Streams(sendStreamFrame);
  readonly #opened = new Map<number, Duplex>();
  #lastConnection = FIRST_CONNECTION;
  #wake = () => {};
  #timer: NodeJS.Timeout | undefined;

  constructor() {
    this.#liveFor(FIRST_WORD_MS);
    process.stdout.on("error", abandon);
    let pending = "";
    process.stdin.setEncoding("utf8").on("end", abandon).on("error", abandon);
    process.stdin.on("data", (chunk: string) => {
      const [first = "", ...others] = chunk.split("\n");
      const lines = [pending + first, ...others];
      pending = lines.pop() ?? "";
      for (const line of lines) this.#receive(JSON.parse(line));
    });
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

  #receive(frame: LeadFrame | LeadStreamFrame): void {
    switch (frame.type) {
      case "live":
        this.#liveFor(frame.ms);
        break;
      case "data":
      case "taken":
      case "end":
      case "close":
        if (frame.stream < FIRST_CONNECTION) this.stream(frame.stream);
        this.#streams.receive(
          frame.type === "data" ? { ...frame, payload: Buffer.from(frame.base64, "base64") } : frame,
        );
        break;
      default:
        this.#inbox.push(frame);
        this.#wake();
    }
  }

  /** After long work of the worker's own, timers run before the heartbeats that have queued up. Those get their turn. */
  #liveFor(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (this.#timer = setTimeout(abandon, LAST_CHANCE_MS)), ms);
  }
}

function sendStreamFrame(frame: StreamFrame, sent?: () => void): void {
  const { stdout } = process;
  if (frame.type !== "data") {
    stdout.write(`${JSON.stringify(frame)}\n`, () => sent?.());
    return;
  }
  stdout.cork();
  stdout.write(`${JSON.stringify({ type: "data", stream: frame.stream, bytes: frame.payload.length })}\n`);
  stdout.write(frame.payload, () => sent?.());
  stdout.uncork();
}

function abandon(): never {
  process.exit(ABANDONED);
}
