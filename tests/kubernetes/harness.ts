import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished } from "vitest";
import type { BoxSpec } from "../../src/backend/backend.js";
import { type KubernetesOptions, openKubernetes } from "../../src/backend/kubernetes/index.js";
import type { Backend } from "../conformance/backend.js";
import { kubectl as kubectlOn } from "../rig/cluster.js";
import { kubeconfig, POD_PIDS_LIMIT, WORKER_IMAGE } from "../rig/cluster-files.js";

export const cluster = inject("cluster");

export const FLAGS = ["--backend", "kubernetes", "--kube-image", WORKER_IMAGE];

/** As the administrator, in the namespace of deploy/. */
export const kubectl = (line: string, input?: object) =>
  kubectlOn(cluster, ["--namespace=porthole", ...line.split(" ")], JSON.stringify(input));

/** The environment of a lead that has only the rights in deploy/. */
export function leadEnv(port = cluster.port) {
  const KUBECONFIG = join(cluster.dir, `lead-${port}.conf`);
  writeFileSync(KUBECONFIG, kubeconfig(cluster.dir, port, cluster.token, "porthole"));
  return { KUBECONFIG, XDG_CACHE_HOME: join(cluster.dir, "cache") };
}

export async function objectsOf(runId: string): Promise<string[]> {
  const names = await kubectl(`get pods,secrets,jobs --selector=porthole.run=${runId} --output=name`);
  return names.split("\n").filter(Boolean);
}

export const backend: Backend = {
  options: () => ({ env: leadEnv(), backend: "kubernetes", kubernetes: { image: WORKER_IMAGE }, offline: true }),
  unenforced: [],
  hostNetwork: false,
  leftBehind: objectsOf,
  toolchain: "toolchain",
  ownImage: async () => cluster.ownImage,
};

/** The test fails if closing the sandbox leaves anything. */
export async function sandboxFor(changes: Partial<KubernetesOptions> = {}) {
  const runId = `test-${randomBytes(4).toString("hex")}`;
  const defaults = { runId, env: leadEnv(), offline: true, kubernetes: { image: WORKER_IMAGE } };
  const sandbox = await openKubernetes({ ...defaults, ...changes });
  onTestFinished(async () => {
    await sandbox.close();
    expect(await objectsOf(runId)).toEqual([]);
  });
  return sandbox;
}

export function specFor(image: string, limits: Partial<BoxSpec["limits"]> = {}): BoxSpec {
  const defaults = { memory_mb: 128, cpus: 1, processes: POD_PIDS_LIMIT, open_files: 1024, scratch_mb: 8 };
  return { image, network: "none", limits: { ...defaults, ...limits } };
}

/** It lasts until the test ends. */
export async function limitPods(count: number): Promise<void> {
  const quota = { apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "few" }, spec: { hard: { pods: count } } };
  await kubectl("apply --filename=-", quota);
  onTestFinished(async () => void (await kubectl("delete quota few --ignore-not-found")));
  await kubectl(`wait quota/few --for=jsonpath={.status.hard.pods}=${count}`);
}

export function numberedFiles(count: number): Record<string, string> {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`in/${index}.txt`, `${index}\n`]));
}
