import { type Done, done, streamHeader, type WorkerFrame, type WorkerStreamFrame, workerFrame } from "./frames.js";
import { isRecord, parseJson } from "./json.js";

interface Breach {
  failure: "output-flood" | "protocol";
  reason: string;
}

type Frame = WorkerFrame | WorkerStreamFrame | Done;

/**
 * For what a worker says unasked. The rest counts only towards `frameBytes`: each stream has its own reader, with its
 * own limits, and each order has one reply.
 */
export const OUTPUT_LIMITS = { bytes: 16 * 2 ** 20, frameBytes: 2 * 2 ** 20, frames: 500 } as const;

const NEWLINE = 0x0a;

/** Turns a worker's stdout into frames. It never throws, counts bytes before it parses, and stops at the first breach. */
export class FrameDecoder {
  breach: Breach | undefined;
  #bytes = 0;
  #frames = 0;
  #line = Buffer.alloc(0);
  #lineBytes = 0;
  /** What is still to come of a `data` frame. It is handed on piece by piece, so its length costs no memory. */
  #owed = { stream: 0, bytes: 0 };

  /** `onLine` sees all that the worker printed, but for its streams and replies. Each line is valid only during the call. */
  constructor(private readonly onLine: (line: Buffer) => void = () => {}) {}

  push(chunk: Buffer): Frame[] {
    const frames: Frame[] = [];
    for (let start = 0; start < chunk.length && !this.breach; ) {
      if (this.#owed.bytes > 0) {
        const payload = chunk.subarray(start, start + this.#owed.bytes);
        frames.push({ type: "data", stream: this.#owed.stream, payload });
        this.#owed.bytes -= payload.length;
        start += payload.length;
        continue;
      }
      const end = chunk.indexOf(NEWLINE, start) + 1;
      this.#append(chunk.subarray(start, end || chunk.length));
      if (end === 0 || this.breach) break;
      const frame = this.#takeFrame();
      if (frame) frames.push(frame);
      start = end;
    }
    return frames;
  }

  /** One buffer that doubles, because a list of chunks costs far more than its bytes when each chunk is one byte. */
  #append(part: Buffer): void {
    const needed = this.#lineBytes + part.length;
    if (needed > OUTPUT_LIMITS.frameBytes) {
      this.onLine(this.#line.subarray(0, this.#lineBytes));
      this.#flood(`${OUTPUT_LIMITS.frameBytes} bytes in one line`);
      return;
    }
    if (needed > this.#line.length) this.#line = Buffer.concat([this.#line], needed * 2);
    this.#lineBytes += part.copy(this.#line, this.#lineBytes);
  }

  #takeFrame(): Frame | undefined {
    const line = this.#line.subarray(0, this.#lineBytes);
    this.#lineBytes = 0;
    const json = parseJson(line);
    const fields = "value" in json && isRecord(json.value) ? json.value : {};
    const ofStream = "stream" in fields ? streamHeader.safeParse(fields).data : undefined;
    if (ofStream?.type === "data") {
      this.#owed = ofStream;
      return undefined;
    }
    const asked = ofStream ?? (fields.type === "done" ? done.safeParse(fields).data : undefined);
    if (asked) return asked;

    this.onLine(line);
    this.#bytes += line.length;
    if (this.#bytes > OUTPUT_LIMITS.bytes) return this.#flood(`${OUTPUT_LIMITS.bytes} bytes`);
    if (++this.#frames > OUTPUT_LIMITS.frames) return this.#flood(`${OUTPUT_LIMITS.frames} messages`);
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
