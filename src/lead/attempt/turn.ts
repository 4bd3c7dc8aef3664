import type { Task } from "../context.js";
import type { Claimant, Permits, Release } from "../scheduling/permits.js";

/** One attempt's hold on a permit. */
export class Turn {
  #release: Release | undefined;
  readonly #claimant: Claimant;

  constructor(
    private readonly permits: Permits,
    { sliceId, model, worker: { contract }, parentId, role, signal }: Task,
  ) {
    const awaited = parentId !== null && role === "worker";
    this.#claimant = { sliceId, model: contract.command ? null : model, prefix: contract.task, awaited, signal };
  }

  /** False if the attempt was cancelled first. */
  async wait(): Promise<boolean> {
    this.#release = await this.permits.acquire(this.#claimant);
    return this.#release !== undefined;
  }

  async standAside<T>(wait: () => Promise<T>): Promise<T> {
    this.end();
    const result = await wait();
    this.#claimant.awaited = true;
    await this.wait();
    return result;
  }

  end(): void {
    this.#release?.();
  }
}
