import { clip } from "../../contract/text.js";

const TAIL_BYTES = 1024;

/** The start and the very end of a stream. */
export class Capture {
  #head = Buffer.alloc(0);
  #tail = Buffer.alloc(0);
  #total = 0;

  constructor(private readonly headBytes: number) {}

  /** Gives the number of bytes seen so far. */
  add(chunk: Buffer): number {
    const room = Math.max(0, this.headBytes - this.#total);
    if (room > 0) {
      const needed = this.#total + Math.min(room, chunk.length);
      if (needed > this.#head.length) this.#head = Buffer.concat([this.#head], Math.min(needed * 2, this.headBytes));
      chunk.copy(this.#head, this.#total, 0, room);
    }
    if (chunk.length > room) {
      this.#tail = Buffer.concat([this.#tail, chunk.subarray(room).subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    }
    this.#total += chunk.length;
    return this.#total;
  }

  bytes(): Buffer {
    const head = this.#head.subarray(0, this.#total);
    const leftOut = this.#total - head.length - this.#tail.length;
    return Buffer.concat([head, Buffer.from(leftOut > 0 ? `\n[${leftOut} bytes left out]\n` : ""), this.#tail]);
  }

  lastWords(): string {
    return clip(this.bytes().subarray(-TAIL_BYTES).toString().trim().split("\n").slice(-3).join(" "), 300);
  }
}
