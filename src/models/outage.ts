/** Pauses double from this share of the limit, so that six tries span it. A task may lose six to the machinery. */
const FIRST_PAUSE = 1 / 60;

/** A spell in which a server takes no calls: when to try it next, and when to give up. */
export class Outage {
  retryAtMs = 0;
  readonly #deadlineMs: number;
  #pauseMs: number;

  constructor(limitMs: number) {
    this.#deadlineMs = Date.now() + limitMs;
    this.#pauseMs = limitMs * FIRST_PAUSE;
  }

  /** False once a try at the limit has failed, or the server has asked for a pause that goes beyond it. */
  get worthWaiting(): boolean {
    return this.retryAtMs <= this.#deadlineMs;
  }

  /** Notes a failed try. Calls that fail together count as one. */
  postpone(retryAfterMs = 0): void {
    const now = Date.now();
    if (now >= this.retryAtMs) {
      this.retryAtMs = now < this.#deadlineMs ? Math.min(now + this.#pauseMs, this.#deadlineMs) : now + 1;
      this.#pauseMs *= 2;
    }
    this.retryAtMs = Math.max(this.retryAtMs, now + retryAfterMs);
  }
}
