import { clip } from "../contract/text.js";
import { tellingLines } from "../material/excerpt.js";

/** The start and the end of a stream. */
export class Capture {
  total = 0;
  #kept = Buffer.alloc(0);
  #length = 0;

  constructor(
    private readonly headBytes: number,
    private readonly tailBytes: number,
  ) {}

  /** Gives the number of bytes seen so far. */
  add(chunk: Buffer): number {
    const needed = this.#length + chunk.length;
    if (needed > this.#kept.length) this.#kept = Buffer.concat([this.#kept], needed * 2);
    this.#length += chunk.copy(this.#kept, this.#length);
    this.total += chunk.length;
    // The tail grows to twice its size before it is moved, so that many small chunks cost little.
    if (this.#length > this.headBytes + 2 * this.tailBytes) {
      this.#kept.copyWithin(this.headBytes, this.#length - this.tailBytes, this.#length);
      this.#length = this.headBytes + this.tailBytes;
    }
    return this.total;
  }

  /** A cut is marked. It falls between lines, or else between words, so that it leaves no part of a secret. */
  bytes(): Buffer {
    const kept = this.#kept.subarray(0, this.#length);
    if (this.total <= this.headBytes + this.tailBytes) return kept;
    const [start, end] = [kept.subarray(0, this.headBytes), kept.subarray(-this.tailBytes)];
    const head = start.subarray(0, start.lastIndexOf("\n") + 1 || start.lastIndexOf(" ") + 1 || undefined);
    const tail = end.subarray(end.subarray(0, -1).indexOf("\n") + 1 || end.indexOf(" ") + 1);
    return Buffer.concat([head, Buffer.from(`\n[${this.total - head.length - tail.length} bytes left out]\n`), tail]);
  }

  lastWords(): string {
    return clip(tellingLines(this.bytes().subarray(-2048).toString()).join(" | "), 300);
  }
}
