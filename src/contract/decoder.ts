import { type WorkerFrame, workerFrame } from "./frames.js";
import { parseJson } from "./json.js";

export interface Breach {
  failure: "output-flood" | "protocol";
  reason: string;
}

export const OUTPUT_LIMITS = { bytes: 16 * 2 ** 20, frameBytes: 2 * 2 ** 20, frames: 500 } as const;

const NEWLINE = 0x0a;

/** Turns a worker's stdout into frames. It never throws, counts bytes before it parses, and stops at the first breach. */
export class FrameDecoder {
  breach: Breach | undefined;
  #bytes = 0;
  #frames = 0;
  #line = Buffer.alloc(0);
  #lineBytes = 0;

  push(chunk: Buffer): WorkerFrame[] {
    const frames: WorkerFrame[] = [];
    this.#bytes += chunk.length;
    if (this.#bytes > OUTPUT_LIMITS.bytes) this.#flood(`${OUTPUT_LIMITS.bytes} bytes`);
    for (let start = 0; start < chunk.length && !this.breach; ) {
      const end = chunk.indexOf(NEWLINE, start);
      this.#append(chunk.subarray(start, end < 0 ? chunk.length : end));
      if (end < 0 || this.breach) break;
      const frame = this.#takeFrame();
      if (frame) frames.push(frame);
      start = end + 1;
    }
    return frames;
  }

  /** One buffer that doubles, because a list of chunks costs far more than its bytes when each chunk is one byte. */
  #append(part: Buffer): void {
    const needed = this.#lineBytes + part.length;
    if (needed > OUTPUT_LIMITS.frameBytes) {
      this.#flood(`${OUTPUT_LIMITS.frameBytes} bytes in one line`);
      return;
    }
    if (needed > this.#line.length) this.#line = Buffer.concat([this.#line], needed * 2);
    this.#lineBytes += part.copy(this.#line, this.#lineBytes);
  }

  #takeFrame(): WorkerFrame | undefined {
    const line = this.#line.subarray(0, this.#lineBytes);
    this.#lineBytes = 0;
    if (++this.#frames > OUTPUT_LIMITS.frames) return this.#flood(`${OUTPUT_LIMITS.frames} messages`);
    const json = parseJson(line);
    if ("problem" in json) return this.#malformed(json.problem);
    return workerFrame.safeParse(json.value).data ?? this.#malformed("is not a message of the protocol");
  }

  #flood(limit: string): undefined {
    this.breach ??= { failure: "output-flood", reason: `the worker printed more than ${limit}` };
  }

  #malformed(problem: string): undefined {
    this.breach ??= { failure: "protocol", reason: `the worker printed a line that ${problem}` };
  }
}
