import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import type { AddressInfo, Server } from "node:net";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { assert, onTestFinished } from "vitest";
import type { Box, BoxSpec, StagedFile } from "../../../src/backend/backend.js";
import { discover } from "../../../src/backend/engine/discover.js";
import { openEngine } from "../../../src/backend/engine/index.js";
import { stagingRoot } from "../../../src/host/staging.js";
import type { TestEngine } from "../../rig/engines.js";

export const limits = { memory_mb: 192, cpus: 1, processes: 96, open_files: 256, scratch_mb: 8 };

/** Debian's busybox-static, whose shell has the other tools built in. */
export const BUSYBOX = "/bin/busybox";

export const NOTHING = { containers: 0, volumes: 0, folders: 0 };

export const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

export function scratch(parent = tmpdir()): string {
  const folder = mkdtempSync(join(parent, ".porthole-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function file(name: string, text: string, executable = false): StagedFile {
  return { name, bytes: Buffer.from(text), executable };
}

/** Serves on loopback until the test ends, and gives the port. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

type Options = Parameters<typeof openEngine>[0];

export function optionsFor(engine: TestEngine, more: Partial<Options> = {}): Options {
  // An engine in a VM sees only the home folder.
  const XDG_CACHE_HOME = scratch(engine.hidden ? tmpdir() : homedir());
  return {
    runId: randomUUID(),
    offline: process.platform === "linux",
    runtime: engine.runtime,
    bundle: fixture("worker.cjs"),
    ...more,
    env: { PATH: process.env.PATH, ...engine.env, XDG_CACHE_HOME, ...more.env },
  };
}

const clients = new Map<TestEngine, ReturnType<typeof discover>>();

/** A second view of the engine. It is kept, since Podman is slow to describe itself. */
export function clientOf(engine: TestEngine) {
  const env = { ...process.env, DOCKER_HOST: "", ...engine.env };
  const client = clients.get(engine) ?? discover({ env, platform: process.platform, root: "/" });
  clients.set(engine, client);
  return client;
}

export async function leftBy(engine: TestEngine, { runId, env }: Options) {
  const { docker } = await clientOf(engine);
  const filters = { label: [`porthole.run=${runId}`] };
  return {
    containers: (await docker.listContainers({ all: true, filters })).length,
    volumes: (await docker.listVolumes({ filters })).Volumes?.length ?? 0,
    folders: existsSync(stagingRoot(env)) ? readdirSync(stagingRoot(env)).length : 0,
  };
}

/** A sandbox whose worker is the stand-in. It is closed when the test ends. */
export async function open(engine: TestEngine, more: Partial<Options> = {}) {
  const options = optionsFor(engine, more);
  const sandbox = await openEngine(options);
  onTestFinished(() => sandbox.close());
  const spec = async (name?: string): Promise<BoxSpec> => ({
    image: await sandbox.image(name),
    network: "none",
    limits,
  });
  const start = async (files: StagedFile[] = [], changes: Partial<BoxSpec> = {}) =>
    talkTo(await sandbox.start({ ...(await spec()), ...changes }, files));
  const startAhead = async () => {
    assert(sandbox.startAhead);
    return talkTo(await sandbox.startAhead(await spec()));
  };
  return { sandbox, options, spec, start, startAhead, left: () => leftBy(engine, options) };
}

export function talkTo<B extends Box>(box: B) {
  const lines = createInterface({ input: box.stdout })[Symbol.asyncIterator]();
  box.stderr.resume();
  /** Gives undefined if the container ends first. */
  const js = async (code: string) => {
    box.stdin.write(`${JSON.stringify(code)}\n`);
    const { done, value } = await lines.next();
    return done ? undefined : JSON.parse(value);
  };
  return { box, js, sh: (command: string): Promise<string> => js(`return sh(${JSON.stringify(command)})`) };
}
