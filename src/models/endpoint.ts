import { withoutCredentials } from "./address.js";
import { canonicalName, probe, type ServedModel } from "./probe.js";

const WATCH_MS = 2000;
/** Workers that are sent off within this time of each other can reach Ollama in either order. */
const RACE_MS = 1000;

/** The use of one endpoint for a call, or for a worker that makes its own calls. */
export interface Lease {
  readonly endpoint: Endpoint;
  /** Resolves when the calls ahead of this one have left it a slot. Time before that is time in Ollama's queue. */
  readonly turn: Promise<void>;
  /** Fires when the endpoint is found dead. */
  readonly lost: AbortSignal;
  /** Called when a call that set out just after this one has ended first, so this one was in the queue after all. */
  onOvertaken?(): void;
  /** Idempotent. */
  release(): void;
}

interface Holder {
  lease: Lease;
  since: number;
  start(): void;
  abort: AbortController;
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
  #holders: Holder[] = [];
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
    const abort = new AbortController();
    let start = () => {};
    const lease: Lease = {
      endpoint: this,
      turn: new Promise((resolve) => (start = resolve)),
      lost: abort.signal,
      release: () => this.#release(holder),
    };
    const holder = { lease, start, abort, since: Date.now() };
    this.#setHolders([...this.#holders, holder]);
    return lease;
  }

  #release(holder: Holder): void {
    const ahead = this.#holders.slice(0, Math.max(0, this.#holders.indexOf(holder)));
    for (const other of ahead) if (holder.since - other.since < RACE_MS) other.lease.onOvertaken?.();
    holder.start();
    this.#setHolders(this.#holders.filter((other) => other !== holder));
  }

  #setHolders(holders: Holder[]): void {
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
