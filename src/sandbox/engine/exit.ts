import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import type { Exit } from "../sandbox.js";
import { dial, type Engine, statusOf } from "./client.js";

/** How long after its output ends a container may still be listed as running. */
const EXIT_MS = 5000;

const SIGKILLED = 137;

/** Asks rather than waits: Podman's /wait alone takes longer than a whole start. */
export async function exitOf(engine: Engine, container: Docker.Container): Promise<Exit> {
  const abortSignal = AbortSignal.timeout(EXIT_MS);
  try {
    for (let pauseMs = 5; ; pauseMs = Math.min(2 * pauseMs, 200)) {
      const ended = await container.inspect({ abortSignal });
      if (!ended.State.Running) {
        const starved = ended.State.OOMKilled || (await unreportedOom(engine, ended));
        return { cause: starved ? "out-of-memory" : "exited", code: ended.State.ExitCode };
      }
      await sleep(pauseMs);
    }
  } catch (error) {
    return { cause: statusOf(error) === 404 ? "exited" : "connection-lost", code: null };
  }
}

/**
 * On cgroup v1, Podman does not set OOMKilled. Nothing inside a container can kill its first process, so a SIGKILL
 * that the engine's own events do not account for is put down to the memory limit.
 */
async function unreportedOom({ brand, info, docker }: Engine, ended: Docker.ContainerInspectInfo): Promise<boolean> {
  if (brand !== "Podman" || info.CgroupVersion !== "1") return false;
  if (ended.State.ExitCode !== SIGKILLED || !ended.HostConfig.Memory) return false;
  const options = { since: ended.Created, stream: false, filters: { container: [ended.Id] } };
  const events = await dial<NodeJS.ReadableStream>(docker, { path: "/events?", options, isStream: true })
    .then(text)
    .catch(() => "");
  return events.includes('"Action":"start"') && !/"Action":"(kill|stop|remove)"/.test(events);
}
