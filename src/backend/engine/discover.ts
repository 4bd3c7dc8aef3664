import { statSync } from "node:fs";
import { PortholeError, systemCode } from "../../contract/errors.js";
import { clip, printable } from "../../contract/text.js";
import { findProgram } from "../../host/programs.js";
import type { BackendOptions } from "../backend.js";
import { socketPath } from "./address.js";
import { type Candidate, type Host, namedEngine, usualPlaces } from "./candidates.js";
import { connectTo, type Engine, reasonOf } from "./client.js";
import { startPodmanService } from "./podman-service.js";

type Wishes = Pick<BackendOptions, "runtime" | "signal">;

/** How long a guess may take to answer, and how long an engine that was named or is far away may. */
const GUESS_MS = 3000;
const NAMED_MS = 10_000;

const DENIED = "permission denied";

const REASONS: Record<string, string> = {
  ENOENT: "no such socket",
  ECONNREFUSED: "nothing is listening",
  EACCES: DENIED,
  ABORT_ERR: "no answer in time",
};

/** Finds the first engine that answers. */
export async function discover(host: Host, { runtime, signal }: Wishes = {}): Promise<Engine> {
  const tried: string[] = [];
  const note = (place: string, error: unknown): undefined => {
    signal?.throwIfAborted();
    const reason = REASONS[systemCode(error) ?? ""] ?? clip(printable(reasonOf(error)), 300);
    tried.push(`${place}: ${reason}`);
  };
  const attempt = (candidate: Candidate, timeoutMs: number) => {
    // Not AbortSignal.timeout: held only by `any`, it can be collected before it fires.
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), timeoutMs);
    const withoutPassword = candidate.url.replace(/(\/\/[^/:@]*):[^/]*@/, "$1@");
    return reach(candidate, host, AbortSignal.any([late.signal, ...(signal ? [signal] : [])]))
      .catch((error) => note(`${candidate.source} (${withoutPassword})`, error))
      .finally(() => clearTimeout(timer));
  };

  const named = namedEngine(host);
  if (named) {
    const engine = await attempt(named, NAMED_MS);
    if (engine) return engine;
    const remedy = "Start that engine or correct the address. With none named, porthole looks in the usual places.";
    throw new PortholeError("engine", `Cannot use the container engine at ${tried[0]}.`, withAccess(remedy, tried));
  }

  for await (const candidate of usualPlaces(host)) {
    const engine = await attempt(candidate, socketPath(candidate) ? GUESS_MS : NAMED_MS);
    if (engine) return engine;
  }

  const podman = host.platform === "linux" && findProgram("podman", host.env.PATH);
  if (podman) {
    const source = "a private Podman service";
    const service = await startPodmanService(podman, host, runtime).catch((error) => note(source, error));
    try {
      const engine = service && (await attempt({ source, url: service.url }, NAMED_MS));
      if (engine) return { ...engine, close: () => engine.close().then(service.stop) };
      await service?.stop();
    } catch (interruption) {
      await service?.stop();
      throw interruption;
    }
  }
  const message = ["No container engine answered. Tried:", ...tried].join("\n  ");
  throw new PortholeError("engine", message, withAccess(howToGetOne(host), tried));
}

async function reach(candidate: Candidate, { env, platform }: Host, signal: AbortSignal): Promise<Engine> {
  const path = socketPath(candidate);
  // Spares loading the client where there is plainly nothing.
  if (path && platform !== "win32") statSync(path);
  const engine = await connectTo(candidate, env, signal);
  if (engine.info.OSType !== "windows") return engine;
  await engine.close();
  throw new Error("it runs Windows containers, and must be switched to Linux containers");
}

/** The engine whose programs are on this machine, whether or not it runs. */
export function installedEngine(env: NodeJS.ProcessEnv): "Docker" | "Podman" | undefined {
  if (findProgram("docker", env.PATH) || findProgram("dockerd", env.PATH)) return "Docker";
  return findProgram("podman", env.PATH) ? "Podman" : undefined;
}

function howToGetOne({ env, platform }: Host): string {
  if (platform === "linux" && installedEngine(env) === "Docker")
    return "Docker is installed, but it is not running. Start it: `sudo systemctl start docker`.";
  if (platform === "linux" && installedEngine(env) === "Podman")
    return "Podman is installed, but its service does not start. `podman info` says why. For an engine elsewhere, set DOCKER_HOST.";
  const start =
    platform === "linux"
      ? "Start Docker (`sudo systemctl start docker`), or install Podman (`porthole setup`)"
      : "Start Docker Desktop, Rancher Desktop, Colima (`colima start`) or Podman (`podman machine start`)";
  return `${start}. For an engine elsewhere, set DOCKER_HOST.`;
}

function withAccess(remedy: string, tried: string[]): string {
  if (!tried.some((line) => line.endsWith(DENIED))) return remedy;
  return "Get access to the socket (for Docker: `sudo usermod -aG docker $USER`, then log in again), or use rootless Podman.";
}
