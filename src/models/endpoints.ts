import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PortholeError } from "../contract/errors.js";
import type { ModelFault, Route } from "../contract/frames.js";
import { cacheHome } from "../host/home.js";
import { isLoopback, type Server } from "./address.js";
import { cloudComplaint, namesCloud } from "./cloud.js";
import { modelAt } from "./connect.js";
import { Endpoint } from "./endpoint.js";
import { withoutKey } from "./key.js";
import { Lease, type Messages } from "./lease.js";
import type { Call, Reply } from "./model.js";
import { preload } from "./ollama.js";
import { mustThink, overflowedSharedContext, truncatesSilently, whySchemaIsIgnored } from "./quirks.js";
import { standInFor } from "./roles.js";
import { ModelSpeeds } from "./speed.js";
import { threadsForLoad } from "./threads.js";

const MAX_STRIKES = 2;

interface EndpointOptions extends Messages {
  servers: readonly Server[];
  /** How many calls one server works on at a time. */
  slots: number;
  allowCloud: boolean;
  /** How many seconds an outage is waited out. */
  modelWait: number;
  env: NodeJS.ProcessEnv;
  /** Ends any waiting. */
  signal: AbortSignal;
}

/** `endpoint-lost` is the server's fault and not the call's, which is worth making again with a new lease. */
type CallFault = ModelFault | { fault: "endpoint-lost"; reason: string };

/** The ordered list of servers. A call goes to the first that is healthy and has a free slot. */
export class Endpoints {
  readonly #all: Endpoint[];
  readonly #closing = new AbortController();
  readonly #speeds: ModelSpeeds;
  #opened = false;
  /** For an Ollama on this machine. It is chosen once, since a change makes Ollama load the model again. */
  #threads: number | undefined;

  private constructor(private readonly options: EndpointOptions) {
    const { servers, slots, modelWait, env } = options;
    const terms = { slots, waitMs: modelWait * 1000, onDown: (endpoint: Endpoint) => this.#reportDown(endpoint) };
    this.#all = servers.map((server) => new Endpoint(server, terms));
    this.#speeds = new ModelSpeeds(join(cacheHome(env), "pace.json"));
  }

  static async open(options: EndpointOptions): Promise<Endpoints> {
    for (const server of options.allowCloud ? [] : options.servers) {
      const complaint = await cloudComplaint(server);
      const remedy = "To send your inputs there, pass --allow-cloud. Otherwise name a local server.";
      if (complaint) throw new PortholeError("model", `${complaint}.`, remedy);
    }
    const endpoints = new Endpoints(options);
    await endpoints.#probeAll();
    await endpoints.#chooseThreads();
    return endpoints;
  }

  /** A container has none of the host's certificates, so it cannot check a server that uses TLS. */
  get usesTls(): boolean {
    return this.#healthy().some(({ server }) => server.url.startsWith("https:"));
  }

  /** The model to use in place of `wanted`, which is mostly itself. */
  choose(wanted: string): string {
    const openai = this.#healthy().filter(({ server }) => server.api === "openai");
    const names = openai.flatMap(({ modelNames }) => modelNames);
    return standInFor(wanted, (model) => this.#all.some((endpoint) => endpoint.model(model)), names);
  }

  /** The digest of a model. It throws unless the model can be used. */
  digest(model: string): string {
    const served = this.#all.flatMap((endpoint) => endpoint.model(model) ?? []);
    const local = served.find(({ remote }) => !remote || this.options.allowCloud);
    if (!this.options.allowCloud && (namesCloud(model) || (served.length > 0 && !local))) {
      throw new PortholeError(
        "model",
        `The model ${model} runs in a cloud, so your inputs would leave this machine.`,
        "Choose a local model, or pass --allow-cloud.",
      );
    }
    if (local || namesCloud(model)) return local?.digest ?? "";
    const have = this.#healthy().map(({ name, modelNames }) => `${name} has ${modelNames.join(", ") || "no models"}`);
    const [lack, remedy] = this.#hasOllama
      ? ["pulled", `Run \`ollama pull ${model}\` or \`porthole setup\`, or name others`]
      : ["served", "Name those to use"];
    throw new PortholeError(
      "model",
      `The model ${model} is not ${lack}: ${have.join("; ")}.`,
      `${remedy} with --lead-model and --worker-model.`,
    );
  }

  /**
   * Names the weights that may answer for a model now, for a cache's key. Undefined if a server does not say: OpenAI's
   * protocol has no digest, and a cloud changes its models unseen.
   */
  weights(model: string): string | undefined {
    const digests = this.#all.flatMap((endpoint) => {
      if (!this.#offers(endpoint, model)) return [];
      const served = endpoint.model(model);
      return endpoint.server.api === "ollama" && served?.remote === false && !namesCloud(model) ? served.digest : "";
    });
    return digests.length > 0 && digests.every(Boolean) ? [...new Set(digests)].sort().join() : undefined;
  }

  /** Waits out an outage. It gives the reason when no server has the model after that. */
  async lease(model: string, signal: AbortSignal): Promise<Lease | ModelFault> {
    const candidates = this.#all.filter((endpoint) => this.#offers(endpoint, model));
    await this.#awaitAny(candidates, signal);
    const serving = this.#serving(model).sort((a, b) => a.strikes - b.strikes);
    const endpoint = serving.find(({ hasFreeSlot }) => hasFreeSlot) ?? serving.sort((a, b) => a.load - b.load)[0];
    if (endpoint) {
      const lease = new Lease(endpoint, model, this.#route(endpoint, model), this.#speeds, this.options);
      if (lease.alone && !signal.aborted) await Promise.race([lease.place.turn, once(signal, "abort")]);
      return lease;
    }
    const problems = candidates.flatMap(({ name, problem }) => (problem ? ` (${name}: ${problem})` : []));
    return { fault: "model-unreachable", reason: `no endpoint that has ${model} answers${problems.join("")}` };
  }

  /** Makes a call from the host, and ends the lease. */
  async call(lease: Lease, call: Call, signal: AbortSignal): Promise<Reply | CallFault> {
    const { endpoint } = lease;
    void lease.showProgress(call.messages.reduce((chars, { content }) => chars + content.length, 0));
    const transport = endpoint.transport(AbortSignal.any([signal, lease.place.lost]));
    const reply = await modelAt(lease.route, transport, endpoint.refusalsOf(call.model)).chat(call);
    if (!("fault" in reply)) lease.answered(reply.ignored_schema);
    lease.release();
    if (!("fault" in reply) || signal.aborted) return reply;
    return this.blame(lease, { ...reply, reason: withoutKey(reply.reason, endpoint.server) });
  }

  /** Finds out whether a failed call was the server's fault, and if so takes the server out of use. */
  async blame({ endpoint, model, alone }: Lease, fault: ModelFault): Promise<CallFault> {
    if (fault.fault === "prompt-too-long") return fault;
    if (overflowedSharedContext(fault.reason)) {
      if (alone) return { ...fault, fault: "prompt-too-long" };
      endpoint.takesTurns = true;
      this.options.warn(`${endpoint.title} has too little context for several calls, so it gets one at a time.`);
      return { fault: "endpoint-lost", reason: `${endpoint.name}: ${fault.reason}` };
    }
    if (fault.retry_after_ms !== undefined) endpoint.takeDown(fault.reason, fault.retry_after_ms);
    else if (!endpoint.problem) await endpoint.check();
    const hasOthers = this.#serving(model).some((other) => other !== endpoint);
    if (hasOthers && !endpoint.problem && ++endpoint.strikes >= MAX_STRIKES) endpoint.takeDown(fault.reason);
    if (!endpoint.problem) return fault;
    if (hasOthers || endpoint.outage?.worthWaiting)
      return { fault: "endpoint-lost", reason: `${endpoint.name}: ${endpoint.problem}` };
    this.#reportGivenUp(endpoint);
    return { ...fault, reason: endpoint.problem };
  }

  /** A server can list its models and still never finish a call. That counts against it as a failed call does. */
  async blameForHang(lease: Lease): Promise<void> {
    await this.blame(lease, { fault: "model-error", reason: "its calls do not finish" });
  }

  /** Has the model loaded ahead of its first call. */
  warm(model: string, contextTokens: number): void {
    for (const endpoint of this.#serving(model).filter(({ server }) => server.api === "ollama")) {
      preload(this.#route(endpoint, model), model, contextTokens, endpoint.transport(this.#closing.signal)).catch(
        () => {},
      );
    }
  }

  close(): void {
    this.#closing.abort();
  }

  /** A server that is busy, as while it loads its model, is waited for. One that is not there may be mistyped. */
  async #probeAll(): Promise<void> {
    await Promise.all(this.#all.map((endpoint) => endpoint.check()));
    if (this.#healthy().length === 0) {
      const busy = this.#all.filter((endpoint) => endpoint.busy);
      await this.#awaitAny(busy, this.options.signal);
    }
    if (this.#healthy().length === 0) {
      const where = this.#all.map(({ name, problem }) => `${name} (${problem})`).join(" or ");
      const [complaint, remedy] = this.#hasOllama
        ? [
            "Ollama does not answer",
            "Start it with `ollama serve`, name it with --ollama URL, or run `porthole setup` to install it.",
          ]
        : [
            "No OpenAI-style server can be used",
            "Start it, and give --openai its base address, which usually ends in /v1.",
          ];
      throw new PortholeError("model", `${complaint} at ${where}.`, remedy);
    }
    this.#opened = true;
    for (const endpoint of this.#all) {
      if (endpoint.problem) this.#reportDown(endpoint);
      else if (truncatesSilently(endpoint.version)) {
        this.options.warn(
          `Ollama ${endpoint.version} at ${endpoint.name} may cut long prompts. Upgrade to 0.12.6 or later.`,
        );
      }
    }
  }

  /** Only weights in GGUF are run on threads that Ollama can be told the number of. */
  async #chooseThreads(): Promise<void> {
    const local = this.#healthy().filter(({ server }) => isLoopback(server.url));
    if (!local.some((endpoint) => endpoint.modelNames.some((name) => endpoint.model(name)?.format === "gguf"))) return;
    this.#threads = await threadsForLoad();
    if (this.#threads) this.options.progress(`The cores are busy, so the model gets ${this.#threads} of them`);
  }

  /** Returns when one of `endpoints` is in use, or none is worth waiting for. */
  async #awaitAny(endpoints: readonly Endpoint[], signal: AbortSignal): Promise<void> {
    const { modelWait, warn } = this.options;
    const retryAtMs = ({ outage }: Endpoint) => outage?.retryAtMs ?? 0;
    const allDown = () => !signal.aborted && endpoints.every(({ problem }) => problem);
    while (allDown()) {
      await Promise.all(endpoints.filter((one) => retryAtMs(one) <= Date.now()).map((one) => one.check()));
      if (!allDown()) return;
      const [next] = endpoints.filter(({ outage }) => outage?.worthWaiting).sort((a, b) => retryAtMs(a) - retryAtMs(b));
      if (!next) {
        for (const endpoint of endpoints) this.#reportGivenUp(endpoint);
        return;
      }
      warn(`${next.title} takes no calls, so porthole waits up to ${modelWait} s for it. --model-wait sets that time.`);
      await sleep(Math.max(0, retryAtMs(next) - Date.now()), undefined, { signal }).catch(() => {});
    }
  }

  #route(endpoint: Endpoint, model: string): Route {
    const { api, url } = endpoint.server;
    const served = endpoint.model(model);
    if (api === "openai") return { api, url };
    const why = served && whySchemaIsIgnored(model, served, endpoint.version);
    if (why) this.options.warn(`Answers from ${model} may be malformed. ${why}`);
    return { api, url, threads: isLoopback(url) ? this.#threads : undefined, must_think: mustThink(model, served) };
  }

  #reportDown({ title, problem }: Endpoint): void {
    if (this.#opened && !this.#closing.signal.aborted) this.options.warn(`${title} is out of use: ${problem}.`);
  }

  #reportGivenUp({ title }: Endpoint): void {
    this.options.warn(`${title} is away for longer than the ${this.options.modelWait} s that --model-wait allows.`);
  }

  get #hasOllama(): boolean {
    return this.options.servers.some(({ api }) => api === "ollama");
  }

  #healthy(): Endpoint[] {
    return this.#all.filter((endpoint) => !endpoint.problem);
  }

  #serving(model: string): Endpoint[] {
    return this.#healthy().filter((endpoint) => this.#offers(endpoint, model));
  }

  #offers(endpoint: Endpoint, model: string): boolean {
    const served = endpoint.model(model);
    return this.options.allowCloud ? served !== undefined || namesCloud(model) : served?.remote === false;
  }
}
