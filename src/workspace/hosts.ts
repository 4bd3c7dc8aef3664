import { PROXY_PORT } from "../contract/protocol.js";
import type { Effects } from "../contract/result.js";
import { printable } from "../contract/text.js";
import { BUNDLE_VARIABLES, hasOwnAuthorities, trustedAuthorities } from "../network/authorities.js";
import { authorityOf, type Destination } from "../network/hosts.js";
import { type Connection, HostProxy } from "../network/proxy.js";
import { proxyVariables, stubbornProxyVariables } from "../network/proxy-variables.js";
import type { Mirror } from "../network/registries/mirror.js";
import { MIRROR_PORT, type RegistryKind } from "../network/registries/registry.js";
import type { Listener, Sandbox } from "./sandbox.js";

/** The operator is told of this many refused destinations. The record has them all. */
const MAX_WARNINGS = 10;
const OWN_LOOPBACK = ["localhost", "127.0.0.1", "::1"];
const AUTHORITIES = "/tmp/.porthole-authorities.pem";

/** One container's way out, to the allowed hosts and to the user's registries. */
export class Hosts {
  readonly #proxy: HostProxy;
  readonly #closed = new AbortController();
  readonly #listeners: Listener[] = [];
  readonly #seen = new Map<string, NonNullable<Effects["connections"]>[number]>();
  #warnings = 0;

  constructor(private readonly box: Sandbox) {
    const { scope, plan } = box;
    this.#proxy = new HostProxy({
      rules: plan.hosts,
      env: scope.settings.env,
      tap: this.#tap,
      onConnection: (connection) => this.#record(connection),
      onLimit: (message) => scope.warn(`In the proxy, ${message}.`),
    });
    box.over.addEventListener("abort", () => this.#cut("the container has ended"));
  }

  /** Each destination once. The trace has every try. */
  get connections(): Effects["connections"] {
    return [...this.#seen.values()];
  }

  /** Gives the variables that lead programs to the proxy. `write` puts a file in the container, if that can be done. */
  async open(write?: (path: string, text: string) => Promise<void>): Promise<Record<string, string>> {
    const { box } = this;
    await box.listen(PROXY_PORT, (connection) => this.#proxy.accept(connection));
    const direct = [...((await this.#forwardLoopback()) ? OWN_LOOPBACK : []), ...this.#serviceNames];
    const variables = { ...proxyVariables(direct), ...stubbornProxyVariables(direct) };

    const { env } = box.scope.settings;
    if (!write || box.plan.hosts.length === 0 || !hasOwnAuthorities(env)) return variables;
    await write(AUTHORITIES, (await trustedAuthorities(env)).join("\n"));
    return { ...variables, ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, AUTHORITIES])) };
  }

  async openRegistries(kinds: RegistryKind[]): Promise<Mirror> {
    const { scope } = this.box;
    const { Mirror } = await import("../network/registries/mirror.js");
    const mirror = new Mirror(kinds, {
      env: scope.settings.env,
      signal: this.#closed.signal,
      tap: this.#tap,
      onHost: (to) => this.#record({ ...to, allowed: true }),
      onProblem: (message) => this.#warn(printable(message)),
    });
    this.#listeners.push(await this.box.listen(MIRROR_PORT, (connection) => mirror.accept(connection)));
    return mirror;
  }

  /** Gives the variables by which later tries still reach the proxy, to be recorded and refused for this reason. */
  close(reason: string): Record<string, string> {
    this.#cut(reason);
    for (const listener of this.#listeners) listener.close();
    return proxyVariables([...OWN_LOOPBACK, ...this.#serviceNames]);
  }

  #cut(reason: string): void {
    this.#proxy.closeHosts(reason);
    this.#closed.abort(reason);
  }

  /**
   * An allowed port of this machine's loopback is the same port of the container's, whose other ports stay its own.
   * False if that cannot be done, and so all of the loopback must go through the proxy.
   */
  async #forwardLoopback(): Promise<boolean> {
    const wanted = new Map<string, Destination & { address: string }>();
    // An address is allowed by itself, and a name only beside its address.
    for (const name of OWN_LOOPBACK) {
      const address = name === "localhost" ? "127.0.0.1" : name;
      const ports = this.box.plan.hosts.flatMap(({ host, ports }) => (host === name ? ports : []));
      for (const port of ports) wanted.set(`${address} ${port}`, { host: name, port, address });
    }
    const listening = [...wanted.values()].map(async ({ address, ...to }) => {
      this.#listeners.push(await this.box.listen(to.port, (connection) => this.#proxy.accept(connection, to), address));
    });
    return (await Promise.allSettled(listening)).every(({ status }) => status === "fulfilled");
  }

  get #serviceNames(): string[] {
    return Object.keys(this.box.plan.hostNames ?? {});
  }

  get #tap(): ((host: string) => (chunk: Buffer) => void) | undefined {
    const { watch } = this.box;
    return watch && ((host) => watch.tap(`a request to ${host}`));
  }

  #record({ flag, ...connection }: Connection): void {
    const { scope, plan } = this.box;
    const { host, port, allowed, reason } = connection;
    scope.emit({ type: "connection", attempt_id: plan.id, ...connection });
    const key = JSON.stringify([host, port, allowed]);
    const isNew = !this.#seen.has(key);
    this.#seen.set(key, { host, port, allowed });
    if (allowed || !isNew) return;
    const remedy = flag === undefined ? "" : ` To allow it, add --allow-host ${flag}`;
    this.#warn(`A connection to ${authorityOf(connection)} was refused: ${reason}.${remedy}`);
  }

  #warn(message: string): void {
    const { scope } = this.box;
    if (!scope.warnings.has(message) && this.#warnings++ < MAX_WARNINGS) scope.warn(message);
  }
}
