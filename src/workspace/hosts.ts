import { pipeline } from "node:stream/promises";
import { PROXY_PORT } from "../contract/protocol.js";
import type { Effects } from "../contract/result.js";
import type { Delivery } from "../lead/attempt/delivery.js";
import type { RunContext } from "../lead/context.js";
import { hostsFor, type Task } from "../lead/task.js";
import { Downloads } from "../network/downloads.js";
import { authorityOf, type HostRule, isLoopback } from "../network/hosts.js";
import { type Connection, HostProxy, type ProxyOptions } from "../network/proxy.js";
import type { Watch } from "../watch/watch.js";
import type { Channel } from "./channel.js";
import { Workspace } from "./workspace.js";

/** The operator is told of this many refused destinations. The record has them all. */
const MAX_WARNINGS = 10;
const OWN_LOOPBACK = "localhost,127.0.0.1,::1";
const PROXY = `http://127.0.0.1:${PROXY_PORT}`;

interface Terms extends Pick<ProxyOptions, "tap"> {
  attemptId: string;
  rules: readonly HostRule[];
  downloads: Downloads | undefined;
}

/** Undefined for a worker with no proxy. A watched one has it even with no host to reach, to show what it tries. */
export function openHosts(
  context: Pick<RunContext, "emit" | "warn" | "settings">,
  task: Pick<Task, "parentId" | "worker" | "slice">,
  { attemptId, channel, delivery, watch }: { attemptId: string; channel: Channel; delivery: Delivery; watch?: Watch },
): Hosts | undefined {
  const { settings } = context;
  const { contract } = task.worker;
  const rules = hostsFor(settings, task);
  if (delivery.spec.network === "host" || (rules.length === 0 && !watch)) return undefined;

  const script = contract.kind === "command" ? contract.prepare : undefined;
  const folder = task.slice.tree?.path;
  const terms = [delivery.spec.image, script, contract.env, rules];
  // A watched script must really download, and what it keeps could hold a decoy.
  const isKept =
    settings.cache && script !== undefined && !watch && folder !== undefined && delivery instanceof Workspace;
  const downloads = isKept ? new Downloads(settings.env, { folder, manifest: delivery.manifest, terms }) : undefined;
  const tap = watch && ((host: string) => watch.tap(`a request to ${host}`));
  return new Hosts(context, channel, { attemptId, rules, downloads, tap });
}

/** One attempt's way out to the allowed hosts. */
export class Hosts {
  readonly #proxy: HostProxy;
  readonly #seen = new Map<string, NonNullable<Effects["connections"]>[number]>();
  #warnings = 0;
  #isOpen = true;
  #hasRestored = false;

  constructor(
    private readonly context: Pick<RunContext, "emit" | "warn" | "settings">,
    private readonly channel: Channel,
    private readonly terms: Terms,
  ) {
    this.#proxy = new HostProxy({
      ...terms,
      env: context.settings.env,
      onConnection: (connection) => this.#record(connection),
      onLimit: (message) => context.warn(`In the proxy, ${message}.`),
    });
    channel.onConnection = (stream) => this.#proxy.accept(stream);
    channel.over.addEventListener("abort", () => this.#proxy.closeHosts("the container has ended"));
    this.#announce();
  }

  /** Each destination once. The trace has every try. */
  get connections(): Effects["connections"] {
    return [...this.#seen.values()];
  }

  /** The worker acts on orders in turn, so a script starts only once this is done. */
  restoreDownloads(): void {
    const kept = this.terms.downloads?.open();
    if (!kept) return;
    this.#hasRestored = true;
    const stream = this.channel.openStream().resume();
    this.channel.send({ type: "restore-downloads", stream: stream.id });
    pipeline(kept, stream).catch(() => {});
  }

  /** Call it when the script that prepares the command has succeeded, and before the command has had a say. */
  async endPreparation(): Promise<void> {
    this.#isOpen = false;
    this.#proxy.closeHosts("hosts are open only while --prepare runs");
    this.#announce();
    if (this.#hasRestored || !this.terms.downloads) return;
    const stream = this.channel.openStream();
    this.channel.send({ type: "send-downloads", stream: stream.id });
    await this.terms.downloads.keep(stream, () => !this.channel.over.aborted);
  }

  /** The container's own loopback stays its own, unless it is the name of an allowed host. */
  #announce(): void {
    const direct = this.#isOpen && this.terms.rules.some(({ host }) => isLoopback(host)) ? "" : OWN_LOOPBACK;
    const settings = Object.entries({ HTTP_PROXY: PROXY, HTTPS_PROXY: PROXY, NO_PROXY: direct });
    const env = Object.fromEntries(
      settings.flatMap(([name, value]) => [
        [name, value],
        [name.toLowerCase(), value],
      ]),
    );
    this.channel.send({ type: "use-proxy", env });
  }

  #record({ flag, ...connection }: Connection): void {
    const { host, port, allowed, reason } = connection;
    this.context.emit({ type: "connection", attempt_id: this.terms.attemptId, ...connection });
    const key = JSON.stringify([host, port, allowed]);
    const isNew = !this.#seen.has(key);
    this.#seen.set(key, { host, port, allowed });
    if (allowed || !isNew || this.#warnings++ >= MAX_WARNINGS) return;
    const remedy = flag === undefined ? "" : ` To allow it, add --allow-host ${flag}`;
    this.context.warn(`A connection to ${authorityOf(connection)} was refused: ${reason}.${remedy}`);
  }
}
