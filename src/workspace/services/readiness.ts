// When a service is ready, judged by what listens in its container. An entry point may run a temporary server first, as
// Postgres's does, and an image may expose ports that it never opens, so neither "one port" nor "all ports" will do.
import * as z from "zod";

/** How long nothing must have changed, where what listens leaves a doubt. */
const QUIET_MS = { doubt: 2000, loopback: 6000, silent: 10_000 };
/** A service that is never idle is taken as it is after this many times as long. */
const BUSY_FACTOR = 10;
/** The share of a core under which a service is idle. */
const IDLE = 0.1;

export const sighting = z.object({
  listeners: z
    .array(
      z.object({
        port: z.int().min(1).max(65_535),
        inode: z.string(),
        everywhere: z.boolean(),
        byFirstProcess: z.boolean(),
      }),
    )
    .max(1000),
  cpuMs: z.number(),
});

export type Sighting = z.infer<typeof sighting>;

export class Readiness {
  #listening: string | undefined;
  #changedAt = 0;
  #idle = { since: 0, cpuMs: 0 };

  /** `expected` are the ports that the image and the Compose file name. */
  constructor(
    private readonly expected: readonly number[],
    private readonly hasHealthCheck: boolean,
  ) {}

  /** Call it with each sighting, in order. A health check must pass as well. */
  isReady({ listeners, cpuMs }: Sighting, nowMs: number): boolean {
    const listening = listeners
      .map(({ inode }) => inode)
      .sort()
      .join();
    const hasChanged = listening !== this.#listening;
    if (hasChanged) [this.#listening, this.#changedAt] = [listening, nowMs];
    const quietMs = this.#quietNeeded(listeners);
    if (hasChanged || cpuMs - this.#idle.cpuMs > IDLE * Math.max(quietMs, nowMs - this.#idle.since)) {
      this.#idle = { since: nowMs, cpuMs };
    }
    return nowMs - this.#idle.since >= quietMs || nowMs - this.#changedAt >= BUSY_FACTOR * quietMs;
  }

  #quietNeeded(listeners: Sighting["listeners"]): number {
    if (listeners.length === 0) return this.expected.length > 0 ? Infinity : QUIET_MS.silent;
    const wanted = listeners.filter(({ port }) => this.expected.includes(port));
    const telling = wanted.length > 0 ? wanted : listeners;
    // An entry point hands its own process over to the real server, and starts a temporary one as another.
    if (!telling.some(({ byFirstProcess }) => byFirstProcess)) {
      return telling.some(({ everywhere }) => everywhere) ? QUIET_MS.doubt : QUIET_MS.loopback;
    }
    const hasAll = this.expected.every((port) => wanted.some((listener) => listener.port === port));
    return hasAll || this.hasHealthCheck ? 0 : QUIET_MS.doubt;
  }
}
