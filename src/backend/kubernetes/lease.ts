import type { V1ObjectMeta, V1PodSpec } from "@kubernetes/client-node";
import { RUN_LABEL } from "../../host/owner.js";
import { type Cluster, statusOf } from "./cluster.js";

const TERM_S = 60;
const RENEWAL_MS = 15_000;

interface Held {
  name: string;
  uid: string;
  since: number;
  renewed: number;
}

/**
 * Owns all that a run creates, so that the cluster cleans up after a lead that cannot. It is a Job that never starts a
 * Pod, and whose deadline the lead keeps moving. Once that passes, the Job is deleted, and takes what it owns with it.
 */
export class Lease {
  #held: Promise<Held | undefined> = Promise.resolve(undefined);
  readonly #timer = setInterval(() => this.#update((held) => held && this.#renew(held)), RENEWAL_MS).unref();

  constructor(
    private readonly cluster: Cluster,
    private readonly runId: string,
  ) {}

  /** Labels and an owner for a new object. A Job must have a `template`, and any that the namespace admits will do. */
  async metadata(template: V1PodSpec): Promise<V1ObjectMeta> {
    const { name, uid } = await this.#update(async (held) => {
      // A lead that was suspended, or cut off, may have lost its lease.
      const overdue = held && Date.now() - held.renewed > 2 * RENEWAL_MS;
      return (overdue ? await this.#renew(held) : held) ?? this.#take(template);
    });
    return { labels: this.#labels(), ownerReferences: [{ apiVersion: "batch/v1", kind: "Job", name, uid }] };
  }

  /** Never rejects: a lease that cannot be deleted runs out. */
  async release(): Promise<void> {
    clearInterval(this.#timer);
    const { batch, namespace } = this.cluster;
    await this.#update(async (held) => {
      const job = held && { name: held.name, namespace, propagationPolicy: "Background" };
      if (job) await this.cluster.call((options) => batch.deleteNamespacedJob(job, options));
      return undefined;
    }).catch(() => {});
  }

  /** One change at a time. One that fails leaves the lease as it was. */
  #update<Next extends Held | undefined>(change: (held: Held | undefined) => Next | Promise<Next>): Promise<Next> {
    const before = this.#held;
    const after = before.then(change);
    this.#held = after.catch(() => before);
    return after;
  }

  async #take(template: V1PodSpec): Promise<Held> {
    const { batch, namespace } = this.cluster;
    const body = {
      metadata: { generateName: "porthole-run-", labels: this.#labels() },
      spec: { parallelism: 0, activeDeadlineSeconds: TERM_S, ttlSecondsAfterFinished: 0, template: { spec: template } },
    };
    const since = Date.now();
    const { metadata } = await this.cluster.call((options) => batch.createNamespacedJob({ namespace, body }, options));
    return { name: String(metadata?.name), uid: String(metadata?.uid), since, renewed: since };
  }

  /** Undefined if it has run out. */
  async #renew(held: Held): Promise<Held | undefined> {
    const { batch, namespace } = this.cluster;
    const renewed = Date.now();
    const value = Math.max(0, Math.ceil((renewed - held.since) / 1000)) + TERM_S;
    const patch = { name: held.name, namespace, body: [{ op: "replace", path: "/spec/activeDeadlineSeconds", value }] };
    try {
      const { status } = await this.cluster.call((options) => batch.patchNamespacedJob(patch, options));
      return status?.conditions?.some(({ type }) => type.startsWith("Fail")) ? undefined : { ...held, renewed };
    } catch (error) {
      if (statusOf(error) === 404) return undefined;
      throw error;
    }
  }

  #labels(): Record<string, string> {
    return { [RUN_LABEL]: this.runId };
  }
}
