import type { Backend, BackendOptions } from "./backend.js";

interface BackendChoice {
  backend: "engine" | "kubernetes";
  kubernetes: { context?: string; namespace?: string; image?: string };
}

/** Each backend's client is heavy, and is loaded only when it is used. */
export async function openBackend(options: BackendOptions & BackendChoice): Promise<Backend> {
  if (options.backend === "kubernetes") {
    const { openKubernetes } = await import("./kubernetes/index.js");
    return openKubernetes(options);
  }
  const { openEngine } = await import("./engine/index.js");
  return openEngine(options);
}
