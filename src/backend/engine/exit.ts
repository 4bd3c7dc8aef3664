import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import type { Exit } from "../backend.js";
import { dial, type Engine, patience, statusOf } from "./client.js";

/** How long after its output ends a container may still be listed as running. */
const EXIT_MS = 5000;

/** How long after a container ends the kernel's notice of a kill may reach the engine. */
const LATE_EVENT_MS = 250;

const SIGKILLED = 137;

/** Asks rather than waits: Podman's /wait alone takes longer than a whole start. */
export async function exitOf(engine: Engine, container: Docker.Container): Promise<Exit> {
  try {
    for (let waitedMs = 0; waitedMs < EXIT_MS; ) {
      const ended = await container.inspect({ abortSignal: patience() });
      if (!ended.State.Running) {
        const starved = ended.State.OOMKilled || (await unreportedOom(engine, ended));
        return { cause: starved ? "out-of-memory" : "exited", code: ended.State.ExitCode };
      }
      const pauseMs = Math.min(5 + waitedMs, 200);
      await sleep(pauseMs);
      waitedMs += pauseMs;
    }
    return { cause: "connection-lost", code: null };
  } catch (error) {
    return { cause: statusOf(error) === 404 ? "exited" : "connection-lost", code: null };
  }
}

/** Neither engine always sets OOMKilled, so a container that ended as if killed is looked up in the engine's events. */
async function unreportedOom(engine: Engine, ended: Docker.ContainerInspectInfo): Promise<boolean> {
  if (ended.State.ExitCode !== SIGKILLED || !ended.HostConfig.Memory) return false;
  // Docker 20.10 sets the flag only if the kernel chose the first process, but logs every kill.
  if (engine.brand === "Docker") return (await eventsOf(engine, ended)).includes("oom");
  // Podman logs no such kill. It never sets the flag before 5.0 or on cgroup v1, and 5.4 can miss it. Except under gVisor,
  // no command can kill the worker or choose its exit code, so a SIGKILL that Podman did not send is put down to memory.
  return !(await eventsOf(engine, ended)).some((action) => ["kill", "stop", "remove"].includes(action));
}

async function eventsOf(
  { brand, docker }: Engine,
  { Id, Created, State }: Docker.ContainerInspectInfo,
): Promise<string[]> {
  // Both ends are on the engine's own clock. Docker keeps the stream open until the later one has passed.
  const until = ((Date.parse(State.FinishedAt) + LATE_EVENT_MS) / 1000).toFixed(9);
  const period = brand === "Podman" ? { since: Created, stream: false } : { since: "1", until };
  const options = { ...period, filters: { container: [Id] } };
  const events = await dial<NodeJS.ReadableStream>(docker, { path: "/events?", options, isStream: true })
    .then(text)
    .catch(() => "");
  return [...events.matchAll(/"Action":"(\w+)"/g)].map(([, action = ""]) => action);
}
