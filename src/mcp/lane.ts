import type { Call } from "./action.js";

/** Lets a number of calls work at a time, and the rest wait in the order that they came. */
export class Lane {
  readonly #waiting = new Set<() => void>();

  constructor(private free: number) {}

  async run<T>(call: Call, work: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else await this.#turn(call);
    try {
      call.signal.throwIfAborted();
      return await work();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.free++;
    }
  }

  #turn(call: Call): Promise<void> {
    call.signal.throwIfAborted();
    call.tell("Waiting for an earlier call");
    return new Promise((resolve, reject) => {
      const go = () => resolve(void this.#waiting.delete(go));
      this.#waiting.add(go);
      call.signal.addEventListener("abort", () => this.#waiting.delete(go) && reject(call.signal.reason));
    });
  }
}
