/** An attempt's time. It stands still while the worker waits for what is not its own doing: a queue, or its children. */
export class Clock {
  #allowedMs: number;
  #leftMs: number;
  #since = 0;
  #pauses = 0;
  #stopped = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    seconds: number,
    private onExpiry: () => void,
  ) {
    this.#allowedMs = seconds * 1000;
    this.#leftMs = this.#allowedMs;
    this.restart();
  }

  get remainingMs(): number {
    return Math.max(0, this.#leftMs - (this.#timer ? performance.now() - this.#since : 0));
  }

  async pauseFor<T>(wait: Promise<T>): Promise<T> {
    this.#change(() => this.#pauses++);
    try {
      return await wait;
    } finally {
      this.#change(() => this.#pauses--);
    }
  }

  /** Brings the deadline forward, unless it is sooner already. */
  shorten(seconds: number, onExpiry: () => void): void {
    if (seconds * 1000 >= this.remainingMs) return;
    this.onExpiry = onExpiry;
    this.#allowedMs = seconds * 1000;
    this.restart();
  }

  restart(): void {
    this.#change(() => (this.#leftMs = this.#allowedMs));
  }

  stop(): void {
    this.#change(() => (this.#stopped = true));
  }

  #change(apply: () => void): void {
    this.#leftMs = this.remainingMs;
    clearTimeout(this.#timer);
    apply();
    this.#since = performance.now();
    this.#timer = this.#pauses > 0 || this.#stopped ? undefined : setTimeout(() => this.onExpiry(), this.#leftMs);
  }
}
