import { setTimeout as sleep } from "node:timers/promises";
import { StartError } from "../backend.js";

const RETRY_MS = 500;

/** A Pod at work will leave in the end, unless it is a parent that waits for this very start. */
const BUSY_PATIENCE_FACTOR = 5;

/**
 * Lets a run finish where fewer Pods fit than its concurrency. A start that finds no room waits for as long as the
 * run's other Pods keep leaving, and gives up only when nothing has moved for a long time.
 */
export class PodCapacity {
  #line: Promise<unknown> = Promise.resolve();
  #occupants = 0;
  #lastFreed = 0;

  constructor(
    private readonly patienceMs: number,
    private readonly signal: AbortSignal,
  ) {}

  /** Counts a worker's Pod as running. Call the result once, when it has gone. */
  occupy(): () => void {
    this.#occupants++;
    return () => {
      this.#occupants--;
      this.#lastFreed = Date.now();
    };
  }

  isStuck(since: number): boolean {
    const patienceMs = this.patienceMs * (this.#occupants > 0 ? BUSY_PATIENCE_FACTOR : 1);
    return Date.now() - Math.max(since, this.#lastFreed) > patienceMs;
  }

  /** Those that a quota refuses form a line, and only its head keeps asking. */
  async enter(create: () => Promise<void>): Promise<void> {
    const since = Date.now();
    const refusal = () => create().catch((error) => (isFull(error) ? error : Promise.reject(error)));
    let full = await refusal();
    if (!full) return;
    const turn = this.#line.then(async () => {
      for (let pauseMs = 0; full; pauseMs = RETRY_MS) {
        if (this.isStuck(since)) throw full;
        await sleep(pauseMs, undefined, { signal: this.signal });
        full = await refusal();
      }
    });
    this.#line = turn.catch(() => {});
    return turn;
  }
}

function isFull(error: unknown): error is StartError {
  return error instanceof StartError && error.kind === "quota-full";
}
