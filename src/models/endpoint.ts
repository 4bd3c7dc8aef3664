import { type Server, withoutCredentials } from "./address.js";
import { transportTo } from "./key.js";
import type { Refusals } from "./openai.js";
import { Outage } from "./outage.js";
import { listedName, probe, runsNothing, type ServedModel } from "./probe.js";
import { hangsOnDeadRunner } from "./quirks.js";
import type { Transport } from "./transport.js";

const WATCH_MS = 2000;
/** Workers that are sent off within this time of each other can reach the server in either order. */
const RACE_MS = 1000;
/** How long Ollama's runner may take to come up, and how often in a row it may fail to before the server is given up. */
const RUNNER_MS = 30_000;
const MAX_DEAD_RUNNERS = 2;
const DEAD_RUNNER = "its model's runner did not start, and Ollama's log says why";

/** A place in one server's queue, for a call or for a worker that makes its own calls. */
export interface QueuePlace {
  /** Resolves when the calls ahead of this one have left it a slot. Time before that is time in the server's queue. */
  readonly turn: Promise<void>;
  /** Fires when the endpoint is found dead. */
  readonly lost: AbortSignal;
  /** Called when a call that set out just after this one has ended first, so this one was in the queue after all. */
  onOvertaken?(): void;
  /** Idempotent. */
  release(): void;
}

interface Holder {
  place: QueuePlace;
  since: number;
  /** Whether it is waiting for a model that the server must run itself. */
  needsRunner(): boolean;
  start(): void;
  abort: AbortController;
}

interface EndpointOptions {
  slots: number;
  /** How long an outage is waited out. */
  waitMs: number;
  onDown(endpoint: Endpoint): void;
}

/** One model server: what it has, whether it lives, and who is using it. */
export class Endpoint {
  readonly name: string;
  /** How a sentence starts that is about it. */
  readonly title: string;
  version: string | undefined;
  /** Why it is out of use, if it is. */
  problem: string | undefined;
  /** The problem is only that it asked to be tried later. */
  busy = false;
  /** From the time that it stops taking calls until one succeeds. */
  outage: Outage | undefined;
  /** Calls that have failed on it since the last that did not. */
  strikes = 0;
  /** Calls that it worked on together overflowed its context, so it is now sent one at a time. */
  takesTurns = false;
  readonly #refusals = new Map<string, Refusals>();
  #models = new Map<string, ServedModel>();
  #holders: Holder[] = [];
  #checking: Promise<void> | undefined;
  #watch: NodeJS.Timeout | undefined;
  /** Ends the requests that are under way when the server is found dead. */
  #life = new AbortController();
  #withoutRunnerSince: number | undefined;
  #deadRunners = 0;

  constructor(
    readonly server: Server,
    private readonly options: EndpointOptions,
  ) {
    this.name = withoutCredentials(server.url);
    this.title = `${server.api === "ollama" ? "Ollama" : "The server"} at ${this.name}`;
  }

  get load(): number {
    return this.#holders.length;
  }

  get hasFreeSlot(): boolean {
    return this.load < this.#slots;
  }

  get #slots(): number {
    return this.takesTurns ? 1 : this.options.slots;
  }

  transport(signal: AbortSignal): Transport {
    return transportTo(this.server, AbortSignal.any([signal, this.#life.signal]));
  }

  refusalsOf(model: string): Refusals {
    const refusals = this.#refusals.get(model) ?? new Set();
    this.#refusals.set(model, refusals);
    return refusals;
  }

  model(name: string): ServedModel | undefined {
    return this.#models.get(listedName(this.server.api, name));
  }

  get modelNames(): string[] {
    return [...this.#models.keys()];
  }

  /** Probes the server, and takes it into or out of use. */
  check(): Promise<void> {
    this.#checking ??= probe(this.server).then((found) => {
      this.#checking = undefined;
      if ("problem" in found) return this.takeDown(found.problem, found.retry_after_ms);
      if (this.#deadRunners >= MAX_DEAD_RUNNERS) return this.takeDown(DEAD_RUNNER);
      this.problem = undefined;
      this.version = found.version;
      this.#models = found.models;
    });
    return this.#checking;
  }

  /** With `retryAfterMs` the server is busy and not dead, so the calls that it has taken go on. */
  takeDown(problem: string, retryAfterMs?: number): void {
    const wasUp = this.problem === undefined;
    this.problem = problem;
    this.busy = retryAfterMs !== undefined;
    this.outage ??= new Outage(this.options.waitMs);
    this.outage.postpone(retryAfterMs);
    if (!this.busy) {
      for (const { abort } of [...this.#holders, { abort: this.#life }]) abort.abort();
      this.#life = new AbortController();
    }
    if (wasUp) this.options.onDown(this);
  }

  /** Notes a call that succeeded. One that was taken before an outage began says nothing about its end. */
  answered(): void {
    this.strikes = 0;
    this.#deadRunners = 0;
    this.#withoutRunnerSince = undefined;
    if (!this.problem) this.outage = undefined;
  }

  /** Calls beyond the slots are sent all the same: the server queues them, and so never idles between two. */
  enqueue(needsRunner: Holder["needsRunner"]): QueuePlace {
    const abort = new AbortController();
    let start = () => {};
    const place: QueuePlace = {
      turn: new Promise((resolve) => (start = resolve)),
      lost: abort.signal,
      release: () => this.#release(holder),
    };
    const holder = { place, start, abort, needsRunner, since: Date.now() };
    this.#setHolders([...this.#holders, holder]);
    return place;
  }

  #release(holder: Holder): void {
    const ahead = this.#holders.slice(0, Math.max(0, this.#holders.indexOf(holder)));
    for (const other of ahead) if (holder.since - other.since < RACE_MS) other.place.onOvertaken?.();
    holder.start();
    this.#setHolders(this.#holders.filter((other) => other !== holder));
  }

  #setHolders(holders: Holder[]): void {
    this.#holders = holders;
    for (const holder of holders.slice(0, this.#slots)) holder.start();
    if (holders.length > 0) {
      this.#watch ??= setInterval(() => void this.#pulse(), WATCH_MS).unref();
    } else {
      clearInterval(this.#watch);
      this.#watch = undefined;
      this.#withoutRunnerSince = undefined;
    }
  }

  /** Tells a dead server from a slow model, so that calls need no time limit. One missed beat is forgiven. */
  async #pulse(): Promise<void> {
    const found = await probe(this.server);
    if ("problem" in found) return this.load > 0 ? this.check() : undefined;
    this.#models = found.models;
    if (hangsOnDeadRunner(found.version)) await this.#lookForRunner();
  }

  async #lookForRunner(): Promise<void> {
    const isAwaited = () => this.#holders.some(({ needsRunner }) => needsRunner());
    const isMissing = isAwaited() && (await runsNothing(this.server)) && isAwaited();
    this.#withoutRunnerSince = isMissing ? (this.#withoutRunnerSince ?? Date.now()) : undefined;
    if (Date.now() - (this.#withoutRunnerSince ?? Infinity) < Math.max(RUNNER_MS, this.options.waitMs / 2)) return;
    this.#withoutRunnerSince = undefined;
    this.#deadRunners++;
    this.takeDown(DEAD_RUNNER);
  }
}
