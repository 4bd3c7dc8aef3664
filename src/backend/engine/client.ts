import { Agent, type IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { inspect } from "node:util";
import type Docker from "dockerode";
import { messageOf } from "../../contract/errors.js";
import { type Address, dialer } from "./address.js";
import { Connections } from "./connections.js";

/** The newest API whose requests and answers this code was written for. */
const API_VERSION = "1.44";

/** The part of `/info` that matters here. */
interface EngineInfo {
  Name?: string;
  ServerVersion?: string;
  OSType?: string;
  Architecture?: string;
  OperatingSystem?: string;
  KernelVersion?: string;
  DockerRootDir?: string;
  CgroupDriver?: string;
  CgroupVersion?: string;
  SecurityOptions?: string[] | null;
  /** Only Podman has it. */
  Rootless?: boolean;
  DefaultRuntime?: string;
  Runtimes?: Record<string, { path?: string }>;
}

/** An engine that has answered. */
export interface Engine {
  docker: Docker;
  address: Address;
  connections: Connections;
  brand: "Docker" | "Podman";
  version: string;
  info: EngineInfo;
  close(): Promise<void>;
}

/** How long an engine that still answers pings may take over one request. One that does not is given up far sooner. */
export const PATIENCE_S = 180;

export function patience(): AbortSignal {
  return AbortSignal.timeout(PATIENCE_S * 1000);
}

export async function connectTo(address: Address, env: NodeJS.ProcessEnv, abortSignal: AbortSignal): Promise<Engine> {
  const connections = new Connections(dialer(address, env));
  const agent = Object.assign(new Agent({ keepAlive: true }), {
    createConnection: () => connections.open(),
    // dockerode dumps each request's options, to any depth, for a debug log that is off. That would walk every open
    // socket, and cost half as much as the container itself.
    [inspect.custom]: () => "agent",
  });
  const { default: Dockerode } = await import("dockerode");
  // The agent does the dialling. The rest overrides what dockerode would take from this process's own DOCKER_HOST.
  const client = (version?: string) =>
    new Dockerode({
      agent,
      version,
      socketPath: "engine",
      host: undefined,
      protocol: "http",
      timeout: undefined,
    } as Docker.DockerOptions);
  try {
    const { brand, api } = await greet(client(), abortSignal);
    const docker = client(`v${api}`);
    const info = await dial<EngineInfo>(docker, { path: "/info" });
    return {
      docker,
      address,
      connections,
      brand,
      version: info.ServerVersion?.replace(/\+.*/, "") ?? "",
      info,
      close: async () => agent.destroy(),
    };
  } catch (error) {
    agent.destroy();
    throw error;
  }
}

/** /version is slow, and is needed only for the oldest API that a newer Docker still accepts. Podman accepts any. */
async function greet(docker: Docker, abortSignal: AbortSignal): Promise<{ brand: Engine["brand"]; api: string }> {
  const ping = await dial<IncomingMessage>(docker, { path: "/_ping", isStream: true, abortSignal });
  const { "api-version": newest, "libpod-api-version": podman } = ping.on("error", () => {}).resume().headers;
  if (podman && newest) return { brand: "Podman", api: negotiate(String(newest)) };
  if (newest && negotiate(String(newest)) === newest) return { brand: "Docker", api: newest };
  const version = await dial<Partial<Docker.DockerVersion>>(docker, { path: "/version", abortSignal });
  if (typeof version.ApiVersion !== "string") throw new Error("what answers there is not a container engine");
  const brand = version.Components?.some(({ Name }) => Name === "Podman Engine") ? "Podman" : "Docker";
  return { brand, api: negotiate(version.ApiVersion, version.MinAPIVersion) };
}

function negotiate(newest: string, oldest = "1.0"): string {
  const rank = (version: string) => version.split(".", 2).reduce((sum, part) => sum * 1000 + Number(part), 0);
  const before = (a: string, b: string) => rank(a) < rank(b);
  if (before(newest, API_VERSION)) return newest;
  return before(API_VERSION, oldest) ? oldest : API_VERSION;
}

/** One request through dockerode's transport, for the cases that its methods get wrong or lack. */
export function dial<T>(docker: Docker, request: { path: string; [option: string]: unknown }): Promise<T> {
  const defaults = { method: "GET", statusCodes: { 200: true, 201: true }, abortSignal: patience() };
  return new Promise((resolve, reject) => {
    docker.modem.dial({ ...defaults, ...request }, (error, result) => (error ? reject(error) : resolve(result as T)));
  });
}

/** dockerode's `createContainer` drops the engine's warnings, and copies the whole configuration into the URL. */
export async function create(
  docker: Docker,
  config: Docker.ContainerCreateOptions,
): Promise<{ container: Docker.Container; warnings: string[] }> {
  const request = { path: "/containers/create", method: "POST", options: config };
  const { Id, Warnings } = await dial<{ Id: string; Warnings?: string[] | null }>(docker, request);
  return { container: docker.getContainer(Id), warnings: Warnings ?? [] };
}

/** dockerode's `attach` sends its options as a body, which Podman passes on to the container's stdin. */
export function attach(docker: Docker, id: string): Promise<Duplex> {
  return dial(docker, {
    path: `/containers/${id}/attach?`,
    method: "POST",
    // With any keys, Podman would take those bytes on stdin for a wish to detach.
    options: { stream: true, stdin: true, stdout: true, stderr: true, detachKeys: "" },
    file: Buffer.alloc(0),
    isStream: true,
    hijack: true,
    openStdin: true,
  });
}

/** Kills and removes. It never rejects: what cannot be removed now is left to a later run's sweep. */
export async function remove(target: { remove(options: object): Promise<unknown> }): Promise<void> {
  for (let tries = 0; tries < 3; tries++) {
    try {
      await target.remove({ force: true, v: true, abortSignal: patience() });
      return;
    } catch (error) {
      // A conflict with the container's own exit passes. A missing container or a dead engine does not.
      if (statusOf(error) !== 409 && statusOf(error) !== 500) return;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}

/** As images name it. Docker gives the kernel's word, and Podman that of images. */
export function architectureOf({ Architecture = "" }: EngineInfo): string {
  return { x86_64: "amd64", aarch64: "arm64", armv7l: "arm" }[Architecture] ?? Architecture;
}

export function hasSecurityOption({ SecurityOptions }: EngineInfo, name: string): boolean {
  return SecurityOptions?.some((option) => option.split(",").includes(`name=${name}`)) ?? false;
}

/** The HTTP status of a refusal. An error without one never reached the engine. */
export function statusOf(error: unknown): number | undefined {
  return error instanceof Error && "statusCode" in error ? Number(error.statusCode) : undefined;
}

/** The engine's own words, without dockerode's guess at what the status means. */
export function reasonOf(error: unknown): string {
  return messageOf(error)
    .replace(/^\(HTTP code \d+\) .*? - /, "")
    .trim();
}
