export interface Claimant {
  sliceId: string;
  /** Null for a command. */
  model: string | null;
  signal: AbortSignal;
}

/** Gives the permit back. Idempotent. */
export type Release = () => void;

/**
 * Limits how many attempts work at once, and chooses who is next: first those on the model in use, so that Ollama
 * does not swap models back and forth, and among them by the plan's order. Nobody starts before there is a plan.
 */
export class Permits {
  readonly #waiting = new Map<Claimant, (release: Release) => void>();
  #ranks: Map<string, number> | undefined;
  #model: string | null = null;

  constructor(private free: number) {}

  open(order: readonly string[]): void {
    this.#ranks = new Map(order.map((sliceId, rank) => [sliceId, rank]));
    this.#admit();
  }

  /** Undefined if the claimant is cancelled first. */
  acquire(claimant: Claimant): Promise<Release | undefined> {
    const { signal } = claimant;
    if (signal.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const withdraw = () => {
        this.#waiting.delete(claimant);
        resolve(undefined);
      };
      signal.addEventListener("abort", withdraw, { once: true });
      this.#waiting.set(claimant, (release) => {
        signal.removeEventListener("abort", withdraw);
        resolve(release);
      });
      this.#admit();
    });
  }

  #admit(): void {
    for (let next = this.#next(); next; next = this.#next()) {
      let held = true;
      this.free--;
      this.#model = next.model ?? this.#model;
      this.#waiting.get(next)?.(() => {
        if (held) this.free++;
        held = false;
        this.#admit();
      });
      this.#waiting.delete(next);
    }
  }

  #next(): Claimant | undefined {
    const ranks = this.#ranks;
    if (!ranks || this.free === 0) return undefined;
    const cost = ({ sliceId, model }: Claimant) =>
      (ranks.get(sliceId) ?? 0) + (model && this.#model && model !== this.#model ? ranks.size : 0);
    let best: Claimant | undefined;
    for (const claimant of this.#waiting.keys()) {
      if (!claimant.signal.aborted && (!best || cost(claimant) < cost(best))) best = claimant;
    }
    return best;
  }
}
