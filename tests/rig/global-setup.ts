// Gives the container tests their engines, each with the worker image built: `inject("engines")`.
import type { TestProject } from "vitest/node";
import { thisHost } from "../../src/backend/engine/candidates.js";
import { discover } from "../../src/backend/engine/discover.js";
import { buildImage } from "../../src/backend/engine/index.js";
import { findProgram } from "../../src/host/programs.js";
import { type EngineKind, KINDS, type RunningEngine, startEngine, type TestEngine } from "./engines.js";

declare module "vitest" {
  interface ProvidedContext {
    engines: TestEngine[];
  }
}

const PROGRAMS: Record<EngineKind, string[]> = {
  docker: ["dockerd"],
  gvisor: ["dockerd", "runsc"],
  podman: ["podman", "runc"],
  "podman-rootless": ["podman", "runc", "newuidmap", "setpriv"],
};

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const running: RunningEngine[] = [];
  const teardown = async () => void (await Promise.all(running.map((engine) => engine.stop())));
  try {
    const kinds = wantedKinds();
    const engines = await startAll(kinds, running);
    if (engines.length === 0) {
      const own = await usersEngine();
      running.push(own);
      engines.push(own);
    }
    const offline = process.platform === "linux";
    await Promise.all(running.map(({ env }) => buildImage({ runId: "rig", env: { ...process.env, ...env }, offline })));
    project.provide(
      "engines",
      engines.map(({ kind, env, runtime, hidden }) => ({ kind, env, runtime, hidden })),
    );
    return teardown;
  } catch (error) {
    await teardown();
    throw error;
  }
}

function wantedKinds(): EngineKind[] {
  const named = process.env.PORTHOLE_TEST_ENGINES?.split(",").filter(Boolean) ?? [];
  const unknown = named.find((name) => !KINDS.some((kind) => kind === name));
  if (unknown) throw new Error(`PORTHOLE_TEST_ENGINES names "${unknown}". It takes: ${KINDS.join(", ")}.`);
  if (named.length > 0) return KINDS.filter((kind) => named.includes(kind));
  if (process.env.CI) return [...KINDS];
  if (process.env.DOCKER_HOST || process.env.CONTAINER_HOST) return [];
  if (process.platform !== "linux" || process.getuid?.() !== 0) return [];
  return KINDS.filter((kind) => PROGRAMS[kind].every((name) => findProgram(name, `${process.env.PATH}:/usr/sbin`)));
}

/** In CI, or when it was asked for by name, an engine that does not start fails the run. */
async function startAll(kinds: EngineKind[], running: RunningEngine[]): Promise<TestEngine[]> {
  const required = process.env.CI || process.env.PORTHOLE_TEST_ENGINES;
  // One Docker serves both itself and gVisor.
  const shared = kinds.includes("docker") && kinds.includes("gvisor");
  const results = await Promise.allSettled(kinds.filter((kind) => !shared || kind !== "gvisor").map(startEngine));
  running.push(...results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : [])));
  for (const result of results) {
    if (result.status === "fulfilled") continue;
    if (required) throw result.reason;
    console.warn(String(result.reason));
  }
  const docker = shared && running.find(({ kind }) => kind === "docker");
  return docker ? [...running, { ...docker, kind: "gvisor", runtime: "runsc" }] : [...running];
}

async function usersEngine(): Promise<RunningEngine> {
  const { address, brand, info, close } = await discover(thisHost(process.env));
  const rootless = info.Rootless;
  const tls = address.tls && {
    DOCKER_CERT_PATH: address.tls.folder,
    [address.tls.verify ? "DOCKER_TLS_VERIFY" : "DOCKER_TLS"]: "1",
  };
  return {
    kind: brand === "Docker" ? "docker" : rootless ? "podman-rootless" : "podman",
    env: { [address.program === "podman" ? "CONTAINER_HOST" : "DOCKER_HOST"]: address.url, ...tls },
    stop: close,
  };
}
