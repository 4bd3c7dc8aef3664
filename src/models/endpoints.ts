import { PortholeError } from "../contract/errors.js";
import type { ModelFault } from "../contract/frames.js";
import { type Call, chat, NEVER_TRUNCATE, type Reply } from "./chat.js";
import { ollamaAt } from "./client.js";
import { Endpoint, type Lease } from "./endpoint.js";
import { namesCloud, truncatesSilently } from "./probe.js";

const MAX_STRIKES = 2;

export interface EndpointOptions {
  urls: readonly string[];
  /** How many calls one server works on at a time. */
  slots: number;
  allowCloud: boolean;
  warn(message: string): void;
}

export type CallFault = ModelFault | { fault: "endpoint-lost"; reason: string };

/** The ordered list of servers. A call goes to the first that is healthy and has a free slot. */
export class Endpoints {
  readonly #all: Endpoint[];
  readonly #closing = new AbortController();
  #opened = false;

  private constructor(private readonly options: EndpointOptions) {
    this.#all = options.urls.map((url) => new Endpoint(url, options.slots, (endpoint) => this.#reportDown(endpoint)));
  }

  static async open(options: EndpointOptions): Promise<Endpoints> {
    const endpoints = new Endpoints(options);
    await endpoints.#probeAll();
    return endpoints;
  }

  get urls(): string[] {
    return this.#healthy().map((endpoint) => endpoint.url);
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
    throw new PortholeError(
      "model",
      `The model ${model} is not pulled: ${have.join("; ")}.`,
      `Run \`ollama pull ${model}\` or \`porthole setup\`, or name others with --lead-model and --worker-model.`,
    );
  }

  /** Undefined when no server has the model, not even after asking again those that had it. */
  async lease(model: string): Promise<Lease | undefined> {
    if (this.#serving(model).length === 0) {
      await Promise.all(this.#all.filter((endpoint) => endpoint.model(model)).map((endpoint) => endpoint.check()));
    }
    const serving = this.#serving(model).sort((a, b) => a.strikes - b.strikes);
    return (serving.find(({ hasFreeSlot }) => hasFreeSlot) ?? serving.sort((a, b) => a.load - b.load)[0])?.lease();
  }

  /** Makes a call from the host, and ends the lease. */
  async call(lease: Lease, call: Call, signal: AbortSignal): Promise<Reply | CallFault> {
    const reply = await chat(ollamaAt(lease.endpoint.url, AbortSignal.any([signal, lease.lost])), call);
    lease.release();
    if (!("fault" in reply)) lease.endpoint.strikes = 0;
    return "fault" in reply && !signal.aborted ? this.blame(lease, call.model, reply) : reply;
  }

  /** Finds out whether a failed call was the server's fault, and if so takes the server out of use. */
  async blame({ endpoint }: Lease, model: string, fault: ModelFault): Promise<CallFault> {
    if (fault.fault === "prompt-too-long") return fault;
    if (!endpoint.problem) await endpoint.check();
    const others = this.#serving(model).filter((other) => other !== endpoint);
    if (others.length === 0) return fault;
    if (!endpoint.problem && ++endpoint.strikes >= MAX_STRIKES) endpoint.takeDown(fault.reason);
    return endpoint.problem ? { fault: "endpoint-lost", reason: `${endpoint.name}: ${endpoint.problem}` } : fault;
  }

  /** A server can list its models and still never finish a call. That counts against it as a failed call does. */
  async blameForHang(lease: Lease, model: string): Promise<void> {
    await this.blame(lease, model, { fault: "model-error", reason: "its calls do not finish" });
  }

  /** Has the model loaded ahead of its first call, with the options of a real call, since others would reload it. */
  warm(model: string, contextTokens: number): void {
    const request = { model, prompt: "", options: { num_ctx: contextTokens }, ...NEVER_TRUNCATE };
    for (const { url } of this.#serving(model)) {
      ollamaAt(url, this.#closing.signal)
        .generate(request)
        .catch(() => {});
    }
  }

  close(): void {
    this.#closing.abort();
  }

  async #probeAll(): Promise<void> {
    await Promise.all(this.#all.map((endpoint) => endpoint.check()));
    if (this.#healthy().length === 0) {
      throw new PortholeError(
        "model",
        `Ollama does not answer at ${this.#all.map(({ name, problem }) => `${name} (${problem})`).join(" or ")}.`,
        "Start it with `ollama serve`, name it with --ollama URL, or run `porthole setup` to install it.",
      );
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

  #reportDown({ name, problem }: Endpoint): void {
    if (this.#opened && !this.#closing.signal.aborted)
      this.options.warn(`Ollama at ${name} is out of use: ${problem}.`);
  }

  #healthy(): Endpoint[] {
    return this.#all.filter((endpoint) => !endpoint.problem);
  }

  #serving(model: string): Endpoint[] {
    return this.#healthy().filter((endpoint) => {
      const served = endpoint.model(model);
      return this.options.allowCloud ? served || namesCloud(model) : served && !served.remote;
    });
  }
}
