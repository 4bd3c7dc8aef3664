import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isRecord } from "../contract/json.js";

/** A call that ends sooner needs no progress, and teaches nothing about long ones. */
export const LONG_CALL_MS = 10_000;

/** Writing a typical answer takes about as long as reading this much more of a prompt. */
const ANSWER_CHARS = 500;

/** How fast each model was in its last long call. It is kept between runs, since many runs make only a few calls. */
export class ModelSpeeds {
  constructor(private readonly path: string) {}

  learn(model: string, promptChars: number, ms: number): void {
    if (ms < LONG_CALL_MS) return;
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      writeFileSync(this.path, JSON.stringify({ ...this.#msPerChar(), [model]: ms / (promptChars + ANSWER_CHARS) }));
    } catch {
      // A run needs no estimate, so it goes on where the cache cannot be written.
    }
  }

  /** How long a call has taken, and how much longer it should. */
  describe(model: string, promptChars: number, elapsedMs: number): string {
    const soFar = `${roughly(elapsedMs)} so far`;
    const msPerChar = this.#msPerChar()[model];
    if (typeof msPerChar !== "number") return `${soFar}; the time left is known after its first long call`;
    const leftMs = msPerChar * (promptChars + ANSWER_CHARS) - elapsedMs;
    return leftMs >= 1000 ? `${soFar}, about ${roughly(leftMs)} left` : `${soFar}, which is longer than expected`;
  }

  #msPerChar(): Record<string, unknown> {
    try {
      const stored: unknown = JSON.parse(readFileSync(this.path, "utf8"));
      return isRecord(stored) ? stored : {};
    } catch {
      return {};
    }
  }
}

function roughly(ms: number): string {
  return ms < 100_000 ? `${Math.round(ms / 1000)} s` : `${Math.round(ms / 60_000)} min`;
}
