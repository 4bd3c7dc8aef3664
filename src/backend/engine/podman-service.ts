import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "../../host/programs.js";
import { type Host, runtimeFolder } from "./candidates.js";

const START_MS = 20_000;

/** Runs the service until stdin ends, which it does however the lead dies, and then removes the folder in $0. */
const KEEPER = `
  exec 3<&0
  "$@" & service=$!
  { read -r _ <&3; kill $service; kill -CONT $service; } 2>/dev/null &
  exec 2>/dev/null
  wait $service
  kill $!
  command -p rm -rf "$0"`;

/** Starts Podman's API on a socket that only this user can reach. */
export async function startPodmanService(
  podman: string,
  host: Host,
  runtime = defaultRuntime(host),
): Promise<{ url: string; stop(): Promise<void> }> {
  const folder = await mkdtemp(join(tmpdir(), "porthole-podman-"));
  const socket = join(folder, "api.sock");
  const url = `unix://${socket}`;
  const argv = [podman, ...(runtime ? ["--runtime", runtime] : []), "system", "service", "--time", "0", url];
  // Its own process group: Ctrl-C must leave the lead an engine to remove its containers with.
  const keeper = spawn("/bin/sh", ["-c", KEEPER, folder, ...argv], {
    cwd: folder,
    // Rootless Podman finds the user's systemd there, and applies no limits without it.
    env: { ...host.env, ...(existsSync(runtimeFolder(host)) && { XDG_RUNTIME_DIR: runtimeFolder(host) }) },
    stdio: ["pipe", "ignore", "pipe"],
    detached: true,
  });
  let said = "";
  keeper.stderr.on("data", (chunk) => {
    said = `${said}${chunk}`.slice(-500);
  });
  const exited = once(keeper, "exit").catch(() => {});
  // What waits for the service keeps this process alive. The service itself does not.
  for (const handle of [keeper, keeper.stdin as Socket, keeper.stderr as Socket]) handle.unref();
  const stop = async () => {
    keeper.ref();
    keeper.stdin.destroy();
    await exited;
    keeper.stderr.destroy();
  };

  for (const deadline = Date.now() + START_MS; !existsSync(socket); await sleep(10)) {
    if (keeper.exitCode === null && Date.now() < deadline) continue;
    await stop();
    throw new Error(said.trim().split("\n").at(-1) || "it opened no socket");
  }
  return { url, stop };
}

/** crun, Podman's usual runtime, refuses a machine that mounts both versions of cgroups. */
function defaultRuntime({ env, root }: Host): string | undefined {
  const hybrid = existsSync(join(root, "sys/fs/cgroup/unified"));
  return hybrid && findProgram("runc", `${env.PATH}:/usr/sbin`) ? "runc" : undefined;
}
