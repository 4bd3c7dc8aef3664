import { setMaxListeners } from "node:events";
import type { Readable, Writable } from "node:stream";
import type { Emit, RunEvent } from "../contract/events.js";
import type { Unread } from "../contract/slice.js";
import { DEFAULT_ENDPOINT, ollamaServer, type Server } from "../models/address.js";
import { Endpoints } from "../models/endpoints.js";
import { probe } from "../models/probe.js";
import type { Settings } from "../options/settings.js";
import { Cache } from "../runs/cache.js";
import type { RunRecord } from "../runs/record.js";
import { startPrivateOllama } from "../setup/ollama.js";
import type { Job } from "./job.js";
import { TokenBudget } from "./scheduling/token-budget.js";

/** What a caller gives one run, beside its options. None of it is stored. */
export interface Caller {
  signal?: AbortSignal;
  onEvent?: Emit;
  /** The streams of the job's command. They are not ended. A slow reader slows the command, as in a pipeline. */
  stdin?: Readable;
  stdout?: Writable;
  stderr?: Writable;
  /** A folder for the files that were added or changed in the job's workspace. */
  out?: string;
  /** A file for all those changes, as a patch. */
  patch?: string;
}

/** What the lead works with for the length of one run, and the one signal that ends it all. The first reason wins. */
export class RunContext {
  readonly warnings = new Set<string>();
  /** What turned out, as its tree was listed, to be missing from a workspace. By name. */
  readonly unread = new Map<string, Unread>();
  readonly tokens: TokenBudget;
  readonly cache: Cache;
  readonly #stop = new AbortController();
  readonly #cleanUps: (() => unknown)[] = [];
  #endpoints: Promise<Endpoints> | undefined;
  #failure: { error: unknown } | undefined;

  constructor(
    readonly job: Job,
    readonly settings: Settings,
    readonly record: RunRecord,
    readonly caller: Caller,
  ) {
    const { seconds, tokens = Infinity } = job.budget;
    this.tokens = new TokenBudget(tokens);
    this.cache = Cache.open(settings.cache, settings.env, job.slicer.roots);
    setMaxListeners(0, this.signal);
    const interrupt = () => this.#stop.abort("the run was interrupted");
    const timer = seconds && setTimeout(() => this.#stop.abort(`the run's ${seconds} s were spent`), seconds * 1000);
    caller.signal?.addEventListener("abort", interrupt);
    if (caller.signal?.aborted) interrupt();
    this.onClose(() => {
      clearTimeout(timer);
      caller.signal?.removeEventListener("abort", interrupt);
      this.cache.trim();
    });
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get interrupted(): boolean {
    return this.caller.signal?.aborted ?? false;
  }

  /** Never throws, because timers and streams call it. A trace that cannot be written ends the run. */
  emit(event: RunEvent): void {
    try {
      if (!this.#failure) this.record.trace(event);
      this.caller.onEvent?.(event);
    } catch (error) {
      this.fail(error);
    }
  }

  /** Tells the operator, once however often it is said. */
  warn(message: string): void {
    if (!this.warnings.has(message)) this.emit({ type: "warning", message });
    this.warnings.add(message);
  }

  fail(error: unknown): void {
    this.#failure ??= { error };
    this.#stop.abort("the run could not go on");
  }

  throwIfFailed(): void {
    if (this.#failure) throw this.#failure.error;
  }

  /** Connects on first use, so that a job of commands needs no model server. */
  endpoints(): Promise<Endpoints> {
    this.#endpoints ??= this.#connect();
    return this.#endpoints;
  }

  onClose(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  async close(): Promise<void> {
    (await this.#endpoints?.catch(() => undefined))?.close();
    await Promise.all(this.#cleanUps.map((cleanUp) => cleanUp()));
  }

  async #connect(): Promise<Endpoints> {
    const { settings, signal } = this;
    return Endpoints.open({
      ...settings,
      servers: settings.servers.length > 0 ? settings.servers : [await this.#usualOllama()],
      signal,
      warn: (message) => this.warn(message),
      progress: (message) => this.emit({ type: "progress", message }),
    });
  }

  /** The one at the default address, or else the private one that set-up has made. */
  async #usualOllama(): Promise<Server> {
    const usual = ollamaServer(DEFAULT_ENDPOINT);
    const own = "problem" in (await probe(usual)) ? await startPrivateOllama(this.settings.env) : undefined;
    if (own) this.onClose(own.stop);
    return own ? ollamaServer(own.url) : usual;
  }
}
