// What a Pod's status says of its start and of its end.
import { setTimeout as sleep } from "node:timers/promises";
import type { V1ContainerStatus, V1Pod } from "@kubernetes/client-node";
import { PortholeError } from "../../contract/errors.js";
import { clip, printable } from "../../contract/text.js";
import { type Exit, StartError } from "../backend.js";
import type { PodCapacity } from "./capacity.js";
import type { Cluster } from "./cluster.js";
import { CONTAINER } from "./manifests.js";

/** Long enough to pull a large image. */
const START_MS = 300_000;

/** How long after its output ends a container may still be listed as running. */
const EXIT_MS = 20_000;

/** A registry that fails once is asked again by the kubelet, 10 s later. */
const PULL_GRACE_MS = 15_000;

export function containerOf(pod: V1Pod): V1ContainerStatus | undefined {
  return pod.status?.containerStatuses?.find(({ name }) => name === CONTAINER);
}

export async function running(cluster: Cluster, name: string, room: PodCapacity, signal: AbortSignal): Promise<V1Pod> {
  const since = Date.now();
  let scheduled: number | undefined;
  let pull: { since: number; reason: string } | undefined;
  for (let pauseMs = 200; ; pauseMs = Math.min(1.2 * pauseMs, 2000)) {
    await sleep(pauseMs, undefined, { signal });
    const pod = await cluster.pod(name);
    if (!pod || wasRemoved(pod)) throw new StartError("evicted", "the Pod was evicted or deleted as it started");
    const { running, waiting, terminated } = containerOf(pod)?.state ?? {};
    if (running) return pod;
    if (terminated || pod.status?.phase === "Failed") {
      const kind = pod.status?.reason?.startsWith("OutOf") ? "unschedulable" : "start-failed";
      throw new StartError(kind, `the Pod ended as it started: ${words(pod.status?.reason ? pod.status : terminated)}`);
    }

    if (!pod.spec?.nodeName) {
      const verdict = pod.status?.conditions?.find(({ type }) => type === "PodScheduled");
      if (room.isStuck(since)) throw new StartError("unschedulable", `no node takes the Pod: ${words(verdict)}`);
      continue;
    }
    scheduled ??= Date.now();
    if (/Image|Registry/.test(waiting?.reason ?? "")) {
      pull ??= { since: Date.now(), reason: words(waiting) };
      const hopeless = /InvalidImageName|NeverPull|not found|denied|unauthorized/i.test(pull.reason);
      if (hopeless || Date.now() - pull.since > PULL_GRACE_MS) throw unpullable(pod, pull.reason);
    } else if (waiting?.reason?.endsWith("Error") || Date.now() - scheduled > START_MS) {
      throw new StartError("start-failed", `the Pod did not start: ${words(waiting)}`);
    }
  }
}

/** `detached` is whether the connection ended before the container did. The worker then exits by itself. */
export async function exitOf(cluster: Cluster, name: string, detached: boolean): Promise<Exit> {
  const deadline = Date.now() + EXIT_MS;
  try {
    for (; Date.now() < deadline; await sleep(250)) {
      const pod = await cluster.pod(name);
      if (!pod || wasRemoved(pod)) return { cause: "evicted", code: null };
      const ended = containerOf(pod)?.state?.terminated;
      if (ended?.reason === "OOMKilled") return { cause: "out-of-memory", code: ended.exitCode };
      if (detached) break;
      if (ended) return { cause: "exited", code: ended.exitCode };
    }
  } catch {
    // The API server is out of reach as well.
  }
  return { cause: "connection-lost", code: null };
}

function wasRemoved({ metadata, status }: V1Pod): boolean {
  const disrupted = status?.conditions?.some(({ type, status }) => type === "DisruptionTarget" && status === "True");
  return Boolean(metadata?.deletionTimestamp || disrupted || /Evicted|DeadlineExceeded/.test(status?.reason ?? ""));
}

function unpullable(pod: V1Pod, reason: string): PortholeError {
  const offline = reason.includes("NeverPull") ? " An offline run uses only what the nodes already have." : "";
  return new PortholeError(
    "image",
    `The cluster cannot pull ${pod.spec?.containers[0]?.image}: ${reason}`,
    `Push it, and for a private registry add imagePullSecrets to the namespace's default account.${offline}`,
  );
}

function words(state: { reason?: string; message?: string } | undefined): string {
  return clip(printable([state?.reason, state?.message].filter(Boolean).join(": ")), 500) || "no reason is given";
}
