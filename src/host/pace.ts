import { setImmediate } from "node:timers/promises";

/** Short enough that a container's start, which takes several requests, is hardly held up. */
const BATCH_MS = 4;

/**
 * Work on many small files is several times quicker with synchronous calls. Such work awaits `pause()` whenever
 * `due`, which lets all else go on, and throws once the signal has fired.
 */
export class Pace {
  #until = performance.now() + BATCH_MS;

  constructor(private readonly signal?: AbortSignal) {
    signal?.throwIfAborted();
  }

  get due(): boolean {
    return performance.now() > this.#until;
  }

  async pause(): Promise<void> {
    await setImmediate();
    this.signal?.throwIfAborted();
    this.#until = performance.now() + BATCH_MS;
  }
}
