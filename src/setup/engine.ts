import type { Backend, BackendOptions } from "../backend/backend.js";
import { installedEngine } from "../backend/engine/discover.js";
import { openEngine } from "../backend/engine/index.js";
import { PortholeError } from "../contract/errors.js";
import type { SetupContext } from "./context.js";
import { installPodman } from "./podman-install.js";

/** Makes sure of an engine with the worker image in it. */
export async function ensureEngine(context: SetupContext): Promise<{ engine: string; image: string }> {
  const sandbox = await openOrInstall(context);
  try {
    return { engine: sandbox.name, image: await sandbox.image() };
  } finally {
    await sandbox.close();
  }
}

async function openOrInstall(context: SetupContext): Promise<Backend> {
  const { env, offline, progress } = context;
  const options: BackendOptions = { runId: `setup-${process.pid}`, env, offline, onProgress: progress.say };
  try {
    return await openEngine(options);
  } catch (error) {
    // Installing Podman mends neither an address that is wrong nor an engine that is stopped, forbidden or broken.
    if (!(error instanceof PortholeError) || env.DOCKER_HOST || env.CONTAINER_HOST || env.DOCKER_CONTEXT) throw error;
    if (installedEngine(env)) throw error;
    await installPodman(error, context);
    return openEngine(options);
  }
}
