import { PROXY_PORT } from "../contract/protocol.js";
import type { Effects } from "../contract/result.js";
import { authorityOf, isLoopback } from "../network/hosts.js";
import { type Connection, HostProxy } from "../network/proxy.js";
import type { Sandbox } from "./sandbox.js";

/** The operator is told of this many refused destinations. The record has them all. */
const MAX_WARNINGS = 10;
const OWN_LOOPBACK = "localhost,127.0.0.1,::1";
const PROXY = `http://127.0.0.1:${PROXY_PORT}`;

/** One container's way out to the allowed hosts. */
export class Hosts {
  readonly #proxy: HostProxy;
  readonly #seen = new Map<string, NonNullable<Effects["connections"]>[number]>();
  #warnings = 0;

  constructor(private readonly box: Sandbox) {
    const { scope, plan, watch } = box;
    this.#proxy = new HostProxy({
      rules: plan.hosts,
      env: scope.settings.env,
      tap: watch && ((host: string) => watch.tap(`a request to ${host}`)),
      onConnection: (connection) => this.#record(connection),
      onLimit: (message) => scope.warn(`In the proxy, ${message}.`),
    });
    box.over.addEventListener("abort", () => this.#proxy.closeHosts("the container has ended"));
  }

  /** Each destination once. The trace has every try. */
  get connections(): Effects["connections"] {
    return [...this.#seen.values()];
  }

  /** The container's own loopback stays its own, unless it is the name of an allowed host. */
  async open(): Promise<void> {
    await this.box.listen(PROXY_PORT, (connection) => this.#proxy.accept(connection));
    this.#announce(this.box.plan.hosts.some(({ host }) => isLoopback(host)) ? "" : OWN_LOOPBACK);
  }

  /** Later tries are still recorded, and are refused for this reason. */
  close(reason: string): void {
    this.#proxy.closeHosts(reason);
    this.#announce(OWN_LOOPBACK);
  }

  #announce(own: string): void {
    const direct = [own, ...Object.keys(this.box.plan.hostNames ?? {})].filter(Boolean).join();
    const settings = Object.entries({ HTTP_PROXY: PROXY, HTTPS_PROXY: PROXY, NO_PROXY: direct });
    const inBothCases = settings.flatMap(([name, value]) => [name, name.toLowerCase()].map((key) => [key, value]));
    this.box.setEnv(Object.fromEntries(inBothCases));
  }

  #record({ flag, ...connection }: Connection): void {
    const { scope, plan } = this.box;
    const { host, port, allowed, reason } = connection;
    scope.emit({ type: "connection", attempt_id: plan.id, ...connection });
    const key = JSON.stringify([host, port, allowed]);
    const isNew = !this.#seen.has(key);
    this.#seen.set(key, { host, port, allowed });
    if (allowed || !isNew || this.#warnings++ >= MAX_WARNINGS) return;
    const remedy = flag === undefined ? "" : ` To allow it, add --allow-host ${flag}`;
    scope.warn(`A connection to ${authorityOf(connection)} was refused: ${reason}.${remedy}`);
  }
}
