import { randomBytes } from "node:crypto";
import type { V1Pod, V1PodSpec, V1Secret } from "@kubernetes/client-node";
import { type Box, StartError } from "../backend.js";
import { type Attachment, attach } from "./attach.js";
import { PodCapacity } from "./capacity.js";
import { type Cluster, statusOf } from "./cluster.js";
import { Lease } from "./lease.js";
import { type Order, type Placement, podSpec, windowSecret } from "./manifests.js";
import { exitOf, running } from "./status.js";

const PATIENCE_MS = 60_000;

export interface LauncherOptions extends Placement {
  runId: string;
  signal: AbortSignal;
  /** How long a Pod waits for room while no worker of the run is running. */
  patienceMs?: number;
}

export interface Launched extends Pick<Box, "id" | "stdin" | "stdout" | "stderr" | "exit" | "destroy"> {
  /** As the API server had it once it ran. */
  pod: V1Pod;
}

/** Starts Pods, and sees to it that each is removed. */
export class Launcher {
  readonly #lease: Lease;
  readonly #capacity: PodCapacity;
  readonly #starts = new Set<Promise<unknown>>();
  readonly #attachments = new Set<Attachment>();
  readonly #live = new Set<() => Promise<void>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly options: LauncherOptions,
  ) {
    this.#lease = new Lease(cluster, options.runId);
    this.#capacity = new PodCapacity(options.patienceMs ?? PATIENCE_MS, options.signal);
  }

  /** If it fails, nothing of the Pod is left. */
  launch(order: Order): Promise<Launched> {
    const start = this.#launch(order).finally(() => this.#starts.delete(start));
    this.#starts.add(start);
    return start;
  }

  hold(isHeld: boolean): void {
    for (const attachment of this.#attachments) attachment.hold(isHeld);
  }

  /** Call it once the signal has fired. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#starts);
    await Promise.all([...this.#live].map((destroy) => destroy()));
    await this.#lease.release();
  }

  async #launch(order: Order): Promise<Launched> {
    const { cluster, options } = this;
    options.signal.throwIfAborted();
    const name = `porthole-${order.role}-${randomBytes(6).toString("hex")}`;
    const secret = windowSecret(order.files);
    await this.#capacity.enter(() => this.#create(name, order.role, podSpec(name, order, options), secret));

    let attachment: Attachment | undefined;
    let leave: (() => void) | undefined;
    let destroyed: Promise<void> | undefined;
    const destroy = () => {
      if (attachment && this.#attachments.delete(attachment)) attachment.close();
      destroyed ??= this.#remove(name, secret).then(() => {
        this.#live.delete(destroy);
        leave?.();
      });
      return destroyed;
    };
    this.#live.add(destroy);
    try {
      const pod = await running(cluster, name, this.#capacity, options.signal);
      attachment = await attach(cluster, name).catch((cause) => {
        const gone = [400, 404].includes(statusOf(cause) ?? 0);
        throw gone ? new StartError("evicted", "the Pod was gone before the lead could attach", { cause }) : cause;
      });
      this.#attachments.add(attachment);
      if (order.role === "worker") leave = this.#capacity.occupy();
      const { stdin, stdout, stderr, complete } = attachment;
      let exit: ReturnType<Box["exit"]> | undefined;
      return {
        id: name,
        pod,
        stdin,
        stdout,
        stderr,
        destroy,
        exit: () => (exit ??= exitOf(cluster, name, !complete())),
      };
    } catch (error) {
      await destroy();
      options.signal.throwIfAborted();
      throw cluster.explain(error);
    }
  }

  /** Both or neither, so that a start that waits for room holds none. */
  async #create(name: string, role: Order["role"], spec: V1PodSpec, secret: V1Secret | undefined): Promise<void> {
    const { cluster } = this;
    const { core, namespace } = cluster;
    try {
      const owned = await this.#lease.metadata(spec);
      const metadata = { ...owned, name, labels: { ...owned.labels, "porthole.role": role } };
      if (secret) {
        await cluster.call((options) =>
          core.createNamespacedSecret({ namespace, body: { ...secret, metadata } }, options),
        );
      }
      await cluster.call((options) => core.createNamespacedPod({ namespace, body: { metadata, spec } }, options));
    } catch (error) {
      await this.#remove(name, secret);
      throw cluster.explain(error);
    }
  }

  /** What cannot be deleted now goes with the lease. */
  async #remove(name: string, secret: V1Secret | undefined): Promise<void> {
    const { cluster } = this;
    const object = { name, namespace: cluster.namespace, gracePeriodSeconds: 0 };
    await Promise.allSettled([
      cluster.call((options) => cluster.core.deleteNamespacedPod(object, options)),
      secret && cluster.call((options) => cluster.core.deleteNamespacedSecret(object, options)),
    ]);
  }
}
