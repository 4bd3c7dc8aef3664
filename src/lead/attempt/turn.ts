import type { Claimant, Permits, Release } from "../scheduling/permits.js";

/** One attempt's hold on a permit. */
export class Turn {
  #release: Release | undefined;

  constructor(
    private readonly permits: Permits,
    private readonly claimant: Claimant,
  ) {}

  /** False if the attempt was cancelled first. */
  async wait(): Promise<boolean> {
    this.#release = await this.permits.acquire(this.claimant);
    return this.#release !== undefined;
  }

  async standAside<T>(wait: () => Promise<T>): Promise<T> {
    this.end();
    const result = await wait();
    await this.wait();
    return result;
  }

  end(): void {
    this.#release?.();
  }
}
