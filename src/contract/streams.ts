// Numbered byte streams between the lead and a worker, carried as frames on the container's stdio.
import { Duplex, type Writable } from "node:stream";

/** The most that one frame carries. */
export const MAX_PAYLOAD_BYTES: number = 256 * 1024;

/** The most that may be on its way in one stream. So a slow reader holds up neither the other streams nor memory. */
const WINDOW_BYTES = 4 * MAX_PAYLOAD_BYTES;

export type StreamFrame =
  | { type: "data"; stream: number; payload: Buffer }
  /** The reader has taken this many bytes, and as many more may be sent. */
  | { type: "taken"; stream: number; bytes: number }
  /** The sender has no more to write, and still reads. */
  | { type: "end"; stream: number }
  /** The sender neither writes nor reads any more. */
  | { type: "close"; stream: number };

export type NumberedStream = Duplex & { readonly id: number };

type Parity = "odd" | "even";

/** Calls `sent` once the frame has left this process. */
type Send = (frame: StreamFrame, sent?: () => void) => void;

/** Puts a frame on the wire, in one write. */
export function writeStreamFrame(to: Writable, frame: StreamFrame, sent?: () => void): void {
  if (frame.type !== "data") {
    to.write(`${JSON.stringify(frame)}\n`, () => sent?.());
    return;
  }
  const line = `${JSON.stringify({ type: "data", stream: frame.stream, bytes: frame.payload.length })}\n`;
  to.write(Buffer.concat([Buffer.from(line), frame.payload]), () => sent?.());
}

/**
 * One end of all the streams of one container. Both ends open a stream, by the same number, before it is used. The
 * lead takes odd numbers and the worker even ones, each in rising order, so a closed stream costs no memory.
 */
export class Streams {
  readonly #open = new Map<number, Stream>();
  readonly #highest = { odd: -1, even: 0 };
  #isOver = false;

  constructor(private readonly send: Send) {}

  open(id: number): NumberedStream {
    const stream = new Stream(id, this.send);
    this.#open.set(id, stream);
    this.#highest[parityOf(id)] = Math.max(id, this.#highest[parityOf(id)]);
    stream.once("close", () => this.#open.delete(id));
    if (this.#isOver) stream.receive({ type: "close", stream: id });
    return stream;
  }

  openNext(parity: Parity): NumberedStream {
    return this.open(this.#highest[parity] + 2);
  }

  isNext(id: number, parity: Parity): boolean {
    return id === this.#highest[parity] + 2;
  }

  /** False for a frame that breaks the rules. One that crossed this end's `close` is dropped. */
  receive(frame: StreamFrame): boolean {
    return this.#open.get(frame.stream)?.receive(frame) ?? frame.stream <= this.#highest[parityOf(frame.stream)];
  }

  /** The other end is gone. What has arrived can still be read. */
  close(): void {
    this.#isOver = true;
    for (const [id, stream] of this.#open) stream.receive({ type: "close", stream: id });
  }
}

function parityOf(id: number): Parity {
  return id % 2 ? "odd" : "even";
}

class Stream extends Duplex {
  /** Sent, and not yet taken by the other end. */
  #unconfirmed = 0;
  /** Received, and not yet confirmed to the other end. */
  #received = 0;
  #hasEnded = false;
  #isAlone = false;
  #wake = () => {};

  constructor(
    readonly id: number,
    private readonly send: Send,
  ) {
    super();
  }

  receive(frame: StreamFrame): boolean {
    switch (frame.type) {
      case "data":
        this.#received += frame.payload.length;
        if (this.#hasEnded || this.#received > WINDOW_BYTES) return false;
        if (this.push(frame.payload)) this.#confirm();
        return true;
      case "taken":
        this.#unconfirmed -= frame.bytes;
        this.#wake();
        return this.#unconfirmed >= 0;
      case "close":
        this.#isAlone = true;
        this.#wake();
        if (this.readableEnded) this.destroy();
        else this.once("end", () => this.destroy());
        return this.#endReading();
      case "end":
        return this.#endReading();
    }
  }

  override _read(): void {
    this.#confirm();
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    void this.#sendAll(chunk).then(done);
  }

  override _final(done: () => void): void {
    if (this.#isAlone) done();
    else this.send({ type: "end", stream: this.id }, done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!this.#isAlone) this.send({ type: "close", stream: this.id });
    this.#isAlone = true;
    this.#wake();
    done(error);
  }

  /** What is written to an end that has gone is dropped, as it is by a socket. */
  async #sendAll(chunk: Buffer): Promise<void> {
    for (let at = 0; at < chunk.length && !this.#isAlone; ) {
      const room = Math.min(WINDOW_BYTES - this.#unconfirmed, MAX_PAYLOAD_BYTES);
      if (room <= 0) {
        await new Promise<void>((resolve) => (this.#wake = resolve));
        continue;
      }
      const payload = chunk.subarray(at, at + room);
      at += payload.length;
      this.#unconfirmed += payload.length;
      await new Promise<void>((sent) => this.send({ type: "data", stream: this.id, payload }, sent));
    }
  }

  /** In large steps, so that a trickle of bytes causes no flood of frames. */
  #confirm(): void {
    if (this.#received < MAX_PAYLOAD_BYTES || this.#isAlone) return;
    const bytes = this.#received;
    this.#received = 0;
    this.send({ type: "taken", stream: this.id, bytes });
  }

  #endReading(): true {
    if (!this.#hasEnded) this.push(null);
    this.#hasEnded = true;
    return true;
  }
}
