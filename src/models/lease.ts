import type { Route } from "../contract/frames.js";
import { namesCloud } from "./cloud.js";
import type { Endpoint, QueuePlace } from "./endpoint.js";
import { LONG_CALL_MS, type ModelSpeeds } from "./speed.js";

/** Where what the operator should know goes. A warning stays in the run's result. */
export interface Messages {
  warn(message: string): void;
  progress(message: string): void;
}

/** The use of one model on one endpoint, for a call or for a worker that makes its own calls. */
export class Lease {
  readonly place: QueuePlace;
  /** Whether it is the only call of the run that the server has. */
  readonly alone: boolean;
  #startedMs = Date.now();
  /** Unknown after the first call, since a worker's tools add to its prompt. */
  #promptChars: number | undefined;
  #ticker: NodeJS.Timeout | undefined;
  #released = false;
  #wasAnswered = false;

  constructor(
    readonly endpoint: Endpoint,
    readonly model: string,
    readonly route: Route,
    private readonly speeds: ModelSpeeds,
    private readonly messages: Messages,
  ) {
    this.place = endpoint.enqueue(
      () => !this.#wasAnswered && endpoint.model(model)?.remote === false && !namesCloud(model),
    );
    this.alone = endpoint.takesTurns;
  }

  /** Reports progress for as long as the first call takes, from the time that it leaves the queue. */
  async showProgress(promptChars: number): Promise<void> {
    await this.place.turn;
    if (this.#released) return;
    this.#promptChars = promptChars;
    this.#startedMs = Date.now();
    const report = () =>
      this.messages.progress(`${this.model}: ${this.speeds.describe(this.#speedKey, promptChars, this.#elapsedMs)}`);
    this.#ticker = setInterval(report, LONG_CALL_MS).unref();
  }

  /** Notes a call that succeeded. */
  answered(ignoredSchema: boolean): void {
    this.#wasAnswered = true;
    this.endpoint.answered();
    clearInterval(this.#ticker);
    if (this.#promptChars !== undefined) this.speeds.learn(this.#speedKey, this.#promptChars, this.#elapsedMs);
    this.#promptChars = undefined;
    if (ignoredSchema) {
      this.messages.warn(
        `${this.model} ignored the schema for its answer. Answers are still checked, but more may be rejected.`,
      );
    }
  }

  /** Idempotent. */
  release(): void {
    this.#released = true;
    clearInterval(this.#ticker);
    this.place.release();
  }

  get #elapsedMs(): number {
    return Date.now() - this.#startedMs;
  }

  /** It leaves out the port, which the private Ollama changes at each start. */
  get #speedKey(): string {
    return `${this.model} on ${new URL(this.route.url).hostname}`;
  }
}
