// Gives the Kubernetes tests their cluster, set up as docs/kubernetes.md says: `inject("cluster")`.
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { buildImage } from "../../src/backend/engine/index.js";
import { referenceFor } from "../../src/backend/kubernetes/images.js";
import { asService } from "../../src/contract/service.js";
import { engineBackend } from "../conformance/engine.js";
import { kubectl, setEnforcing, startCluster, type TestCluster } from "./cluster.js";
import { WORKER_IMAGE } from "./cluster-files.js";
import { startEngine } from "./engines.js";
import { buildDatabases, DATABASES } from "./service-image.js";

declare module "vitest" {
  interface ProvidedContext {
    /** `token` is that of the service account in deploy/. */
    cluster: TestCluster & { token: string; ownImage: string };
  }
}

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  let ownImage = "";
  const { stop, ...cluster } = await startCluster(async (dir) => {
    const engine = await startEngine("docker");
    const options = { runId: "rig", env: { ...process.env, ...engine.env }, offline: true };
    const save = (name: string | undefined, file: string) =>
      buildImage({ ...options, name, tag: referenceFor(WORKER_IMAGE, name), output: join(dir, file) });
    try {
      await save(undefined, "worker.tar");
      await save("toolchain", "toolchain.tar");
      ownImage = String(await (await engineBackend(engine)).ownImage?.());
      await save(ownImage, "own.tar");
      await buildDatabases(engine);
      await save(DATABASES, "databases.tar");
      await save(asService(DATABASES), "service.tar");
    } finally {
      await engine.stop();
    }
  });
  try {
    await kubectl(cluster, ["apply", "--kustomize", "deploy"]);
    await kubectl(cluster, ["wait", "--namespace=porthole", "--for=create", "serviceaccount/default"]);
    const token = await kubectl(cluster, ["create", "token", "--namespace=porthole", "porthole-lead"]);
    await setEnforcing(cluster, true);
    project.provide("cluster", { ...cluster, token: token.trim(), ownImage });
    return stop;
  } catch (error) {
    await stop();
    throw error;
  }
}
