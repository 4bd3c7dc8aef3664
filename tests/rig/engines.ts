// Real engines for tests. Each has its own socket, storage, mount namespace and PID namespace, so stopping it leaves
// no mount and no process. A container's State.Pid means nothing outside: end containers through the API. Needs root.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chmodSync, closeSync, mkdirSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { docker, podman, rootlessPodman } from "./launch.js";

export const KINDS = ["docker", "podman", "podman-rootless", "gvisor"] as const;

export type EngineKind = (typeof KINDS)[number];

export interface TestEngine {
  kind: EngineKind;
  /** DOCKER_HOST, and an XDG_CACHE_HOME that goes with the engine. */
  env: Record<string, string>;
  runtime?: string;
  /** A folder whose contents the engine cannot see. Only engines that the rig started have one. */
  hidden?: string;
}

export interface RunningEngine extends TestEngine {
  stop(): Promise<void>;
}

const LAUNCHERS = { docker, gvisor: docker, podman, "podman-rootless": rootlessPodman };

/** The namespace's first process. It ends the engine when its stdin ends, which a killed test run also brings about. */
const INIT = `
  set +e
  exec 3<&0
  "$@" & engine=$!
  { read -r _ <&3; kill $engine; sleep 15; kill -9 $engine; } &
  wait $engine`;

type OwnEngine = RunningEngine & { signal(name: NodeJS.Signals): void };

export function startEngine(kind: EngineKind): Promise<OwnEngine> {
  return launch(kind, LAUNCHERS[kind]);
}

/** One more Podman, which has the images of `first` without building them. */
export function startSecondPodman(first: TestEngine): Promise<OwnEngine> {
  const store = join(first.hidden ?? "", "../engine/data");
  return launch("podman", (dir, socket) => {
    const launched = podman(dir, socket);
    appendFileSync(join(dir, "storage.conf"), `[storage.options]\nadditionalimagestores = ["${store}"]\n`);
    return launched;
  });
}

async function launch(kind: EngineKind, launcher: typeof podman): Promise<OwnEngine> {
  const dir = mkdtempSync(join(tmpdir(), "porthole-rig-"));
  chmodSync(dir, 0o755);
  const [socket, hidden, log] = [join(dir, "engine/api.sock"), join(dir, "hidden"), join(dir, "log")];
  mkdirSync(hidden);
  mkdirSync(join(dir, "engine"));
  const { prepare, argv, env } = launcher(join(dir, "engine"), socket);
  const veil = `for d in /run /dev/shm /var/lib/containers "${hidden}"; do [ ! -d "$d" ] || mount -t tmpfs tmpfs "$d"; done`;
  const script = ["set -e", veil, ...prepare, INIT].join("\n");

  const output = openSync(log, "w");
  const namespaces = ["--mount", "--propagation", "slave", "--pid", "--fork", "--mount-proc"];
  const child = spawn("unshare", [...namespaces, "sh", "-c", script, "sh", ...argv], {
    cwd: join(dir, "engine"),
    env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin`, ...env },
    stdio: ["pipe", output, output],
    detached: true,
  });
  closeSync(output);
  const exited = once(child, "exit").catch(() => {});
  const stop = async () => {
    child.stdin?.destroy();
    await exited;
    await rm(dir, { recursive: true, force: true, maxRetries: 5 });
  };

  for (const deadline = Date.now() + 60_000; !(await answers(socket)); await sleep(50)) {
    if (child.exitCode === null && Date.now() < deadline) continue;
    const said = readFileSync(log, "utf8").slice(-2000);
    await stop();
    throw new Error(`${kind} did not start:\n${said}`);
  }
  return {
    kind,
    env: { DOCKER_HOST: `unix://${socket}`, XDG_CACHE_HOME: join(dir, "cache") },
    ...(kind === "gvisor" && { runtime: "runsc" }),
    hidden,
    stop,
    // The engine's own process is in this group, and its containers are not.
    signal: (name) => void process.kill(-Number(child.pid), name),
  };
}

function answers(socketPath: string): Promise<boolean> {
  return new Promise((resolve) => {
    const request = get({ socketPath, path: "/_ping", agent: false, signal: AbortSignal.timeout(5000) }, (response) =>
      resolve(response.resume().statusCode === 200),
    );
    request.on("error", () => resolve(false));
  });
}
