import { PortholeError } from "../../contract/errors.js";
import type { BackendOptions } from "../backend.js";
import { dial, type Engine } from "./client.js";

const TICK_S = 0.5;
const PING_AFTER_S = 1;
const TELL_AFTER_S = 5;
const FROZEN_AFTER_S = 15;

/** Once the run has been ended: how long a silence is borne, and how long an engine that answers may go on working. */
const LAST_SILENCE_S = 3;
const LAST_WORK_S = 30;

/**
 * Tells a frozen engine from a slow one. A slow engine still sends something, if only the answer to a ping. A frozen
 * one has its connections cut, which ends all that waits for it. Its containers are left to a later run's sweep.
 *
 * Time is counted in ticks, so that a lead that was itself suspended or busy does not blame the engine.
 */
export class Watchdog {
  /** Why the engine was given up, if it was. */
  verdict: PortholeError | undefined;
  readonly #timer = setInterval(() => this.#tick(), TICK_S * 1000).unref();
  #ping: Promise<void> | undefined;
  #bytesRead = 0;
  #silentS = 0;
  #sinceEndS = 0;

  constructor(
    private readonly engine: Pick<Engine, "brand" | "docker" | "connections">,
    private readonly options: Pick<BackendOptions, "signal" | "onProgress">,
  ) {}

  async check(): Promise<void> {
    await this.#sendPing();
    if (this.verdict) throw this.verdict;
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #tick(): void {
    const { brand, connections } = this.engine;
    const { bytesRead } = connections;
    this.#silentS = bytesRead === this.#bytesRead ? this.#silentS + TICK_S : 0;
    this.#bytesRead = bytesRead;
    const hasEnded = this.options.signal?.aborted ?? false;
    if (hasEnded) this.#sinceEndS += TICK_S;

    if (this.#silentS >= (hasEnded ? LAST_SILENCE_S : FROZEN_AFTER_S)) {
      this.#giveUp(`${brand} is frozen: it has answered nothing for ${Math.floor(this.#silentS)} s.`);
    } else if (this.#sinceEndS >= LAST_WORK_S) {
      this.#giveUp(`${brand} was still busy ${LAST_WORK_S} s after the run had ended.`);
    } else if (this.#silentS === TELL_AFTER_S) {
      this.options.onProgress?.(`${brand} is not answering. Waiting up to ${FROZEN_AFTER_S} s for it`);
    } else if (hasEnded || this.#silentS >= PING_AFTER_S) void this.#sendPing();
  }

  /** A refusal is no silence either: an engine that is gone is named by the next request. */
  #sendPing(): Promise<void> {
    this.#ping ??= dial(this.engine.docker, { path: "/_ping" })
      .catch(() => {})
      .then(() => {
        this.#ping = undefined;
        this.#silentS = 0;
      });
    return this.#ping;
  }

  #giveUp(message: string): void {
    this.stop();
    this.verdict = new PortholeError("engine", message, "Restart it, and resume the run. Nothing accepted is lost.");
    this.engine.connections.cut();
  }
}
