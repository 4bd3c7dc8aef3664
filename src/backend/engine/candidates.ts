// The places where an engine may be, in the order in which they are tried.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { PortholeError } from "../../contract/errors.js";
import { sha256 } from "../../contract/protocol.js";
import type { Address } from "./address.js";

export interface Host {
  env: NodeJS.ProcessEnv;
  platform: NodeJS.Platform;
  /** The folder that holds /run and /var/run. */
  root: string;
  uid?: number | undefined;
}

export function thisHost(env: NodeJS.ProcessEnv): Host {
  return { env, platform: process.platform, root: "/", uid: process.getuid?.() };
}

/** PATH, and the folders that it lacks under `su`, or in a program that a desktop started. */
export function systemFolders({ env, platform, root }: Host): string {
  const usual = platform === "darwin" ? ["opt/homebrew/bin", "usr/local/bin", "opt/podman/bin"] : ["usr/sbin", "sbin"];
  return [env.PATH ?? [], usual.map((folder) => join(root, folder))].flat().join(delimiter);
}

/** An MCP client does not pass the variable on. */
export function runtimeFolder({ env, root, uid }: Host): string {
  return env.XDG_RUNTIME_DIR || join(root, "run/user", String(uid));
}

/** Where this user's Podman listens on Linux, if its socket is turned on. */
export function ownPodmanUrl(host: Host): string {
  return `unix://${join(host.uid === 0 ? join(host.root, "run") : runtimeFolder(host), "podman/podman.sock")}`;
}

export interface Candidate extends Address {
  /** For people, such as "Colima". */
  source: string;
  /** Its folder is closed to all but root whether or not an engine is there, so being refused shows nothing. */
  rootOnly?: boolean;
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

export async function* usualPlaces(host: Host): AsyncGenerator<Candidate> {
  const { env, platform, root } = host;
  const current = readJson<{ currentContext?: unknown }>(dockerConfig(env), "config.json")?.currentContext;
  const context = !env.DOCKER_CONTEXT && typeof current === "string" && dockerContext(current, env);
  if (context) yield context;

  const at = (source: string, ...path: string[]) => ({ source, url: `unix://${join(...path)}` });
  const home = env.HOME || homedir();
  if (platform === "win32") {
    yield { source: "Docker Desktop or Rancher Desktop", url: "npipe:////./pipe/docker_engine" };
  } else {
    const runtime = runtimeFolder(host);
    yield at("Docker", root, "var/run/docker.sock");
    if (platform === "linux") {
      yield at("rootless Docker", runtime, "docker.sock");
      yield at("rootless Podman", runtime, "podman/podman.sock");
      yield { ...at("Podman", root, "run/podman/podman.sock"), rootOnly: true };
    }
    yield at("Docker Desktop", home, platform === "linux" ? ".docker/desktop" : ".docker/run", "docker.sock");
    const colimas = [join(home, ".colima"), join(env.XDG_CONFIG_HOME || join(home, ".config"), "colima")];
    for (const colima of env.COLIMA_HOME ? [env.COLIMA_HOME] : colimas) {
      for (const profile of colimaProfiles(colima)) yield at("Colima", colima, profile, "docker.sock");
    }
    yield at("Rancher Desktop", home, ".rd/docker.sock");
    if (platform === "darwin") yield at("OrbStack", home, ".orbstack/run/docker.sock");
  }
  if (platform !== "linux") yield* await podmanMachines(host);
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

async function podmanMachines(host: Host): Promise<Candidate[]> {
  const env: NodeJS.ProcessEnv = { ...host.env, ...(host.platform === "darwin" && { PATH: systemFolders(host) }) };
  const linesOf = async (program: string, ...args: string[]) => {
    const { stdout } = await promisify(execFile)(program, args, { env, timeout: 5000 }).catch(() => ({ stdout: "" }));
    return stdout.split(/\r?\n/).filter(Boolean);
  };
  // Podman works its socket's path out from TMPDIR, which an MCP client does not pass on.
  if (host.platform === "darwin") env.TMPDIR ||= (await linesOf("getconf", "DARWIN_USER_TEMP_DIR"))[0];
  const [field, scheme] = host.platform === "win32" ? ["PodmanPipe", "npipe"] : ["PodmanSocket", "unix"];
  const paths = await linesOf("podman", "machine", "inspect", "--format", `{{.ConnectionInfo.${field}.Path}}`);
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
