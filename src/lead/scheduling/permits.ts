export interface Claimant {
  sliceId: string;
  /** Null for a command. */
  model: string | null;
  /** Stands for the fixed text that its prompt starts with. */
  prefix: string | undefined;
  /** A container is idle until this one has had its turn. */
  awaited: boolean;
  signal: AbortSignal;
}

/** One attempt's place among those that work at once. */
export interface Permit {
  /** False if the attempt is cancelled first. */
  acquire(): Promise<boolean>;
  /** Idempotent. */
  release(): void;
  /** Gives the permit up for as long as `wait` takes, so that a parent cannot starve its children. */
  releaseFor<T>(wait: () => Promise<T>): Promise<T>;
}

type Release = () => void;

/**
 * Limits how many attempts work at once, and chooses who is next. Those that a container waits for go first. Then come
 * those with the model and the prompt in use, so that Ollama neither swaps models nor reads a prefix twice. Among
 * equals the plan decides, and nobody starts before there is one.
 */
export class Permits {
  readonly #waiting = new Map<Claimant, (release: Release) => void>();
  #ranks: Map<string, number> | undefined;
  #last: Claimant | undefined;

  constructor(private free: number) {}

  open(order: readonly string[]): void {
    this.#ranks = new Map(order.map((sliceId, rank) => [sliceId, rank]));
    this.#admit();
  }

  for(claimant: Claimant): Permit {
    let release: Release | undefined;
    const acquire = async (awaited: boolean) => {
      release = await this.#acquire({ ...claimant, awaited });
      return release !== undefined;
    };
    return {
      acquire: () => acquire(claimant.awaited),
      release: () => release?.(),
      async releaseFor(wait) {
        release?.();
        const result = await wait();
        await acquire(true);
        return result;
      },
    };
  }

  #acquire(claimant: Claimant): Promise<Release | undefined> {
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
      if (next.model) this.#last = next;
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
    let best: { claimant: Claimant; cost: number } | undefined;
    for (const claimant of this.#waiting.keys()) {
      const cost = this.#detour(claimant) * ranks.size + (ranks.get(claimant.sliceId) ?? 0);
      if (!claimant.signal.aborted && (!best || cost < best.cost)) best = { claimant, cost };
    }
    return best?.claimant;
  }

  #detour({ awaited, model, prefix }: Claimant): number {
    if (awaited) return 0;
    if (!model || !this.#last) return 1;
    if (model !== this.#last.model) return 3;
    return prefix === this.#last.prefix ? 1 : 2;
  }
}
