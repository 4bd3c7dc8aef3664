// Other ways to start an empty Node script in a sandbox.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { attach } from "../../src/backend/engine/client.js";
import { discover } from "../../src/backend/engine/discover.js";
import { hardened } from "../../src/backend/engine/hardening.js";
import { buildImage } from "../../src/backend/engine/index.js";
import { podmanEnv } from "../../tests/rig/launch.js";
import { PLAIN_ENV, scratchFolder } from "../measure.js";
import { CONCURRENCY, type Setting } from "./porthole.js";

const execute = promisify(execFile);
const SANDBOX_RUNTIME = "@anthropic-ai/sandbox-runtime@0.0.78";

const STARTS = 40;

/** Measures starts a second, at porthole's concurrency. */
export type Peer = () => Promise<number>;

async function perSecond(start: () => Promise<unknown>): Promise<number> {
  let left = STARTS;
  const began = performance.now();
  const lane = async () => {
    while (left-- > 0) await start();
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, lane));
  return STARTS / ((performance.now() - began) / 1000);
}

/** What porthole itself asks of the engine, with an empty script in the worker's place. */
async function sameContainer({ engine, network }: Setting, image: string) {
  const found = await discover({ env: engine.env, platform: process.platform, root: "/" });
  const limits = { memory_mb: 256, scratch_mb: 64, cpus: 1, processes: 128, open_files: 1024 };
  const spec = { image, network: network === "host" ? ("host" as const) : ("none" as const), limits };
  const folder = scratchFolder();
  chmodSync(folder, 0o755);
  const order = { spec, image: { Env: [], Volumes: {} }, labels: {}, runtime: undefined, limitCpu: true };
  const options = hardened(found, order, { Binds: [`${folder}:/slice:ro`] });
  return { docker: found.docker, options: { ...options, Entrypoint: ["node"], Cmd: ["-e", ""] } };
}

/** Create, attach, start, wait for the output to end, and remove: the least that the engine can be asked. */
export async function bareApi(setting: Setting, image: string): Promise<Peer> {
  const { docker, options } = await sameContainer(setting, image);
  return () =>
    perSecond(async () => {
      const container = await docker.createContainer(options);
      const stream = await attach(docker, container.id);
      await Promise.all([once(stream.resume(), "end"), container.start()]);
      stream.destroy();
      await container.remove({ force: true });
    });
}

export async function runCommand(setting: Setting, image: string): Promise<Peer> {
  const { User, HostConfig: host = {} } = (await sameContainer(setting, image)).options;
  const flags = [
    ...[
      "--rm",
      "--read-only",
      "--cap-drop=ALL",
      "--security-opt=no-new-privileges",
      "--log-driver=none",
      "--ipc=private",
    ],
    ...[
      `--user=${User}`,
      `--network=${host.NetworkMode}`,
      `--memory=${host.Memory}`,
      `--memory-swap=${host.MemorySwap}`,
    ],
    ...[
      `--pids-limit=${host.PidsLimit}`,
      "--cpus=1",
      `--volume=${host.Binds?.[0]}`,
      `--tmpfs=/tmp:${host.Tmpfs?.["/tmp"]}`,
    ],
    ...(host.Ulimits ?? []).map(({ Name, Soft }) => `--ulimit=${Name}=${Soft}:${Soft}`),
  ];
  const { kind } = setting.engine;
  const env = kind === "podman" ? await localPodman(setting) : { ...process.env, ...setting.engine.env };
  return () => perSecond(() => execute(kind, ["run", ...flags, "--entrypoint=node", image, "-e", ""], { env }));
}

/** `podman run` is quickest with no service in between, so it gets the image in a store of its own. */
async function localPodman({ engine }: Setting): Promise<NodeJS.ProcessEnv> {
  const folder = scratchFolder();
  const env = { PATH: process.env.PATH, ...podmanEnv(folder, 'runtime = "runc"') };
  const output = join(folder, "image.tar");
  await buildImage({ runId: "bench", env: { ...process.env, ...engine.env }, offline: true, output });
  await execute("podman", ["load", "--input", output], { env });
  return env;
}

/** It needs bubblewrap, socat and ripgrep. */
export async function sandboxRuntime(): Promise<Peer> {
  const folder = scratchFolder();
  await execute("npm", ["install", "--prefix", folder, "--no-audit", "--ignore-scripts", SANDBOX_RUNTIME]);
  const settings = {
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
  };
  writeFileSync(join(folder, "settings.json"), JSON.stringify(settings));
  writeFileSync(join(folder, "empty.js"), "");
  const args = ["--settings", join(folder, "settings.json"), process.execPath, "empty.js"];
  return () => perSecond(() => execute(join(folder, "node_modules/.bin/srt"), args, { cwd: folder, env: PLAIN_ENV }));
}
