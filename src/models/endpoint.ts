import { withoutCredentials } from "./address.js";
import { canonicalName, probe, type ServedModel } from "./probe.js";

const WATCH_MS = 2000;

/** The use of one endpoint for a call, or for a worker that makes its own calls. */
export interface Lease {
  readonly endpoint: Endpoint;
  /** Resolves when the calls ahead of this one have left it a slot. Time before that is time in Ollama's queue. */
  readonly turn: Promise<void>;
  /** Fires when the endpoint is found dead. */
  readonly lost: AbortSignal;
  /** Idempotent. */
  release(): void;
}

/** One Ollama server: what it has, whether it lives, and who is using it. */
export class Endpoint {
  readonly name: string;
  version: string | undefined;
  /** Why it is out of use, if it is. */
  problem: string | undefined;
  /** Calls that have failed on it since the last that did not. */
  strikes = 0;
  #models = new Map<string, ServedModel>();
  #holders: { start(): void; abort: AbortController }[] = [];
  #checking: Promise<void> | undefined;
  #watch: NodeJS.Timeout | undefined;

  constructor(
    readonly url: string,
    private readonly slots: number,
    private readonly onDown: (endpoint: Endpoint) => void,
  ) {
    this.name = withoutCredentials(url);
  }

  get load(): number {
    return this.#holders.length;
  }

  get hasFreeSlot(): boolean {
    return this.load < this.slots;
  }

  model(name: string): ServedModel | undefined {
    return this.#models.get(canonicalName(name));
  }

  get modelNames(): string[] {
    return [...this.#models.keys()];
  }

  /** Probes the server, and takes it into or out of use. */
  check(): Promise<void> {
    this.#checking ??= probe(this.url).then((found) => {
      this.#checking = undefined;
      if ("problem" in found) return this.takeDown(found.problem);
      this.problem = undefined;
      this.version = found.version;
      this.#models = found.models;
    });
    return this.#checking;
  }

  takeDown(problem: string): void {
    const wasUp = this.problem === undefined;
    this.problem = problem;
    for (const holder of [...this.#holders]) holder.abort.abort();
    if (wasUp) this.onDown(this);
  }

  /** Calls beyond the slots are sent all the same: Ollama queues them, and so never idles between two. */
  lease(): Lease {
    const holder = { start: () => {}, abort: new AbortController() };
    const turn = new Promise<void>((resolve) => (holder.start = resolve));
    this.#setHolders([...this.#holders, holder]);
    const release = () => {
      holder.start();
      this.#setHolders(this.#holders.filter((other) => other !== holder));
    };
    return { endpoint: this, turn, lost: holder.abort.signal, release };
  }

  #setHolders(holders: { start(): void; abort: AbortController }[]): void {
    this.#holders = holders;
    for (const holder of holders.slice(0, this.slots)) holder.start();
    if (holders.length > 0) {
      this.#watch ??= setInterval(() => void this.#pulse(), WATCH_MS).unref();
    } else {
      clearInterval(this.#watch);
      this.#watch = undefined;
    }
  }

  /** Tells a dead server from a slow model, so that calls need no time limit. One missed beat is forgiven. */
  async #pulse(): Promise<void> {
    if ("problem" in (await probe(this.url)) && this.load > 0) await this.check();
  }
}
