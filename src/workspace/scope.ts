import { setMaxListeners } from "node:events";
import type { Readable, Writable } from "node:stream";
import type { Backend, BackendOptions } from "../backend/backend.js";
import type { Emit, RunEvent } from "../contract/events.js";
import type { Unread } from "../contract/slice.js";
import { DEFAULT_ENDPOINT, ollamaServer, type Server } from "../models/address.js";
import { Endpoints } from "../models/endpoints.js";
import { probe } from "../models/probe.js";
import { type Models, ROLES } from "../models/roles.js";
import type { MeteredModel } from "../models/serve/metered-model.js";
import type { Settings } from "../options/settings.js";
import type { RunRecord } from "../runs/record.js";
import { startPrivateOllama } from "../setup/ollama.js";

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

export type OpenBackend = (options: Settings & BackendOptions) => Promise<Backend>;

/** What the containers of one run share, and the one signal that ends them all. The first reason wins. */
export class RunScope {
  readonly warnings = new Set<string>();
  /** What turned out, as its tree was listed, to be missing from a workspace. By name. */
  readonly unread = new Map<string, Unread>();
  readonly #stop = new AbortController();
  readonly #cleanUps: (() => unknown)[] = [];
  readonly #images = new Map<string | undefined, Promise<string>>();
  #backend: Promise<Backend> | undefined;
  #models: Models | undefined;
  #endpoints: Promise<Endpoints> | undefined;
  #meteredModel: Promise<MeteredModel> | undefined;
  #failure: { error: unknown } | undefined;

  constructor(
    readonly settings: Readonly<Settings>,
    readonly record: RunRecord,
    readonly caller: Caller,
    private readonly openBackend: OpenBackend,
  ) {
    setMaxListeners(0, this.signal);
    const interrupt = () => this.abort("the run was interrupted");
    caller.signal?.addEventListener("abort", interrupt);
    if (caller.signal?.aborted) interrupt();
    this.onClose(() => caller.signal?.removeEventListener("abort", interrupt));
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

  progress(message: string): void {
    this.emit({ type: "progress", message });
  }

  abort(reason: string): void {
    this.#stop.abort(reason);
  }

  fail(error: unknown): void {
    this.#failure ??= { error };
    this.abort("the run could not go on");
  }

  throwIfFailed(): void {
    if (this.#failure) throw this.#failure.error;
  }

  /** Opens on first use, so that a run with nothing to do needs no engine. */
  backend(): Promise<Backend> {
    const { settings, record, signal } = this;
    const onProgress = (message: string) => this.progress(message);
    this.#backend ??= this.openBackend({ ...settings, runId: record.id, signal, onProgress });
    return this.#backend;
  }

  /** The id of the worker image on the base `name`. */
  image(name: string | undefined): Promise<string> {
    const image = this.#images.get(name) ?? this.backend().then((backend) => backend.image(name));
    this.#images.set(name, image);
    return image;
  }

  /** Connects on first use, so that a job of commands needs no model server. */
  endpoints(): Promise<Endpoints> {
    this.#endpoints ??= this.#connect();
    return this.#endpoints;
  }

  /** The way to those servers for all the calls that --max-tokens counts. */
  meteredModel(): Promise<MeteredModel> {
    const terms = { ...this.settings, warn: (message: string) => this.warn(message) };
    this.#meteredModel ??= Promise.all([import("../models/serve/metered-model.js"), this.endpoints()]).then(
      ([{ MeteredModel }, endpoints]) => new MeteredModel(endpoints, terms),
    );
    return this.#meteredModel;
  }

  /** Which model has each role: as the operator named them, until `chooseModels` has asked the servers. */
  get models(): Readonly<Models> {
    return this.#models ?? this.settings.models;
  }

  async chooseModels(): Promise<void> {
    const endpoints = await this.endpoints();
    const chosen = ROLES.map((role) => [role, endpoints.choose(this.settings.models[role])]);
    this.#models = Object.fromEntries(chosen);
  }

  /** Whether the run's containers keep this process alive. */
  async hold(isHeld: boolean): Promise<void> {
    (await this.#backend)?.hold?.(isHeld);
  }

  onClose(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  async close(): Promise<void> {
    (await this.#endpoints?.catch(() => undefined))?.close();
    const backend = await this.#backend?.catch(() => undefined);
    await Promise.all([backend?.close(), ...this.#cleanUps.map((cleanUp) => cleanUp())]).finally(this.record.close);
  }

  async #connect(): Promise<Endpoints> {
    const { settings, signal } = this;
    return Endpoints.open({
      ...settings,
      servers: settings.servers.length > 0 ? settings.servers : [await this.#usualOllama()],
      signal,
      warn: (message) => this.warn(message),
      progress: (message) => this.progress(message),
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
