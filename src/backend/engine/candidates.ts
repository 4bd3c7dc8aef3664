// The places where an engine may be, in the order in which they are tried.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { PortholeError } from "../../contract/errors.js";
import { sha256 } from "../../contract/protocol.js";
import type { Address } from "./address.js";

export interface Host {
  env: NodeJS.ProcessEnv;
  platform: NodeJS.Platform;
  /** The folder that holds /run and /var/run. */
  root: string;
}

export interface Candidate extends Address {
  /** For people, such as "Colima". */
  source: string;
}

/** The engine that the operator named. No other may stand in for it. */
export function namedEngine({ env }: Host): Candidate | undefined {
  if (env.DOCKER_HOST) {
    const verify = Boolean(env.DOCKER_TLS_VERIFY);
    const secure = verify || env.DOCKER_TLS || env.DOCKER_HOST.endsWith(":2376");
    const tls = { folder: env.DOCKER_CERT_PATH || dockerConfig(env), verify: verify || !env.DOCKER_TLS };
    return { source: "DOCKER_HOST", url: env.DOCKER_HOST, ...(secure && { tls }) };
  }
  if (env.CONTAINER_HOST) return { source: "CONTAINER_HOST", url: env.CONTAINER_HOST, program: "podman" };
  if (!env.DOCKER_CONTEXT || env.DOCKER_CONTEXT === "default") return undefined;
  const context = dockerContext(env.DOCKER_CONTEXT, env);
  if (context) return context;
  throw new PortholeError(
    "engine",
    `DOCKER_CONTEXT names "${env.DOCKER_CONTEXT}", and there is no such context.`,
    "Choose one from `docker context ls`, or unset DOCKER_CONTEXT.",
  );
}

export async function* usualPlaces({ env, platform, root }: Host): AsyncGenerator<Candidate> {
  const current = readJson<{ currentContext?: unknown }>(dockerConfig(env), "config.json")?.currentContext;
  const context = !env.DOCKER_CONTEXT && typeof current === "string" && dockerContext(current, env);
  if (context) yield context;

  const at = (source: string, ...path: string[]) => ({ source, url: `unix://${join(...path)}` });
  const home = env.HOME || homedir();
  if (platform === "win32") {
    yield { source: "Docker Desktop or Rancher Desktop", url: "npipe:////./pipe/docker_engine" };
  } else {
    const runtime = env.XDG_RUNTIME_DIR || join(root, "run/user", String(process.getuid?.()));
    yield at("Docker", root, "var/run/docker.sock");
    if (platform === "linux") {
      yield at("rootless Docker", runtime, "docker.sock");
      yield at("rootless Podman", runtime, "podman/podman.sock");
      yield at("Podman", root, "run/podman/podman.sock");
    }
    yield at("Docker Desktop", home, platform === "linux" ? ".docker/desktop" : ".docker/run", "docker.sock");
    const colimas = [join(home, ".colima"), join(env.XDG_CONFIG_HOME || join(home, ".config"), "colima")];
    for (const colima of env.COLIMA_HOME ? [env.COLIMA_HOME] : colimas) {
      for (const profile of colimaProfiles(colima)) yield at("Colima", colima, profile, "docker.sock");
    }
    yield at("Rancher Desktop", home, ".rd/docker.sock");
    if (platform === "darwin") yield at("OrbStack", home, ".orbstack/run/docker.sock");
  }
  if (platform !== "linux") yield* await podmanMachines(env, platform);
}

function dockerConfig(env: NodeJS.ProcessEnv): string {
  return env.DOCKER_CONFIG || join(env.HOME || homedir(), ".docker");
}

function dockerContext(name: string, env: NodeJS.ProcessEnv): Candidate | undefined {
  type Meta = { Endpoints?: { docker?: { Host?: unknown; SkipTLSVerify?: boolean } } };
  const store = join(dockerConfig(env), "contexts");
  const endpoint = readJson<Meta>(store, "meta", sha256(name), "meta.json")?.Endpoints?.docker;
  if (typeof endpoint?.Host !== "string") return undefined;
  const tls = { folder: join(store, "tls", sha256(name), "docker"), verify: !endpoint.SkipTLSVerify };
  const secure = list(tls.folder).length > 0 || !tls.verify;
  return { source: `Docker context "${name}"`, url: endpoint.Host, ...(secure && { tls }) };
}

function colimaProfiles(folder: string): string[] {
  const profiles = list(folder).filter((name) => list(join(folder, name)).includes("docker.sock"));
  return profiles.sort((a, b) => Number(b === "default") - Number(a === "default"));
}

async function podmanMachines(env: NodeJS.ProcessEnv, platform: NodeJS.Platform): Promise<Candidate[]> {
  const [field, scheme] = platform === "win32" ? ["PodmanPipe", "npipe"] : ["PodmanSocket", "unix"];
  const args = ["machine", "inspect", "--format", `{{.ConnectionInfo.${field}.Path}}`];
  const { stdout } = await promisify(execFile)("podman", args, { env, timeout: 5000 }).catch(() => ({ stdout: "" }));
  const paths = stdout.split(/\r?\n/).filter(Boolean);
  return paths.map((path) => ({ source: "podman machine", url: `${scheme}://${path.replaceAll("\\", "/")}` }));
}

function readJson<T>(...path: string[]): T | undefined {
  try {
    return JSON.parse(readFileSync(join(...path), "utf8"));
  } catch {
    return undefined;
  }
}

function list(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
