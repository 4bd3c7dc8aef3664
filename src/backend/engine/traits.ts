// What follows from the kind of engine, and from where it runs.
import { readFileSync, realpathSync } from "node:fs";
import { hostname, release } from "node:os";
import { basename } from "node:path";
import { PortholeError } from "../../contract/errors.js";
import { socketPath } from "./address.js";
import { type Engine, hasSecurityOption } from "./client.js";

type Described = Pick<Engine, "address" | "brand" | "info">;

export function usesGvisor(engine: Described, runtime?: string): boolean {
  return /runsc|gvisor/.test(nameAndPath(engine, runtime));
}

/**
 * Asked for no-new-privileges, crun stacks its own AppArmor profile on the container's. The engines' profiles do not know
 * the stacked name, so no process in the container may signal or trace another. There the container sets that flag itself.
 */
export function stacksAppArmor(engine: Described, runtime?: string): boolean {
  return hasSecurityOption(engine.info, "apparmor") && /\bcrun\b/.test(nameAndPath(engine, runtime));
}

/** What the engine puts into every container, whatever is asked. The container's first process drops them. */
export function injectedVariables({ info }: Described): string[] {
  const names = info.OperatingSystem === "OrbStack" ? ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] : [];
  return names.flatMap((name) => [name, name.toUpperCase()]);
}

function nameAndPath({ info }: Described, runtime = info.DefaultRuntime ?? ""): string {
  return `${runtime} ${info.Runtimes?.[runtime]?.path}`;
}

/** Refuses an engine on which no worker could start. */
export function requireUsable(engine: Described, runtime: string | undefined): void {
  const { info } = engine;
  if (info.DockerRootDir?.startsWith("/var/snap/") && hasSecurityOption(info, "apparmor")) {
    throw new PortholeError(
      "engine",
      "This Docker is a snap, and AppArmor lets it start no program under no-new-privileges, which every worker needs.",
      "Install Docker from its own packages or your distribution's instead, or name another engine in DOCKER_HOST.",
    );
  }
  requireRuntime(engine, runtime);
}

function requireRuntime({ brand, info }: Described, runtime: string | undefined): void {
  if (runtime === undefined || runtime === info.DefaultRuntime) return;
  // Podman's Docker API accepts a container's choice of runtime, and ignores it.
  if (brand === "Podman") {
    throw new PortholeError(
      "engine",
      `This Podman service runs containers with ${info.DefaultRuntime}, not with "${runtime}".`,
      `Start a service with \`podman --runtime ${runtime} system service --time 0 unix://PATH\`, and name it in CONTAINER_HOST.`,
    );
  }
  const known = Object.keys(info.Runtimes ?? {});
  if (known.includes(runtime)) return;
  throw new PortholeError(
    "engine",
    `Docker has no runtime named "${runtime}". It has: ${known.join(", ")}.`,
    "Register it in daemon.json (for gVisor: `sudo runsc install`) and restart Docker, or leave out --runtime.",
  );
}

/** In doubt the answer is no, since the relay works everywhere. */
export function sharesHostNetwork(engine: Described, runtime: string | undefined): boolean {
  const { info } = engine;
  const path = socketPath(engine.address);
  if (!path || usesGvisor(engine, runtime)) return false;
  if (engine.brand === "Docker" && hasSecurityOption(info, "rootless")) return false;
  // An engine in a VM has its socket forwarded to this machine, and gives itself away by its name or its kernel.
  const sameMachine = info.Name === hostname() && info.KernelVersion === release();
  return sameMachine && !/Docker Desktop|Rancher Desktop/.test(info.OperatingSystem ?? "") && listensHere(path);
}

/** Linux lists only the sockets of the reader's network namespace, so one that was mounted into a container is absent. */
function listensHere(path: string): boolean {
  try {
    const listeners = readFileSync("/proc/net/unix", "utf8").matchAll(/^\S+ \S+ \S+ 00010000 \S+ \S+ +\d+ (\/.*)$/gm);
    const real = realpathSync(path);
    return [...listeners].some(([, name = ""]) => basename(name) === basename(real) && realpathSync(name) === real);
  } catch {
    return false;
  }
}
