import { setTimeout as sleep } from "node:timers/promises";
import { NoEngine, type StoppedEngine } from "../backend/engine/absence.js";
import { type Host, systemFolders, thisHost } from "../backend/engine/candidates.js";
import { discover } from "../backend/engine/discover.js";
import { openEngine } from "../backend/engine/index.js";
import { messageOf, PortholeError } from "../contract/errors.js";
import { runCommand } from "./command.js";
import type { SetupContext } from "./context.js";
import { installation } from "./engine-install.js";

/** How long an engine may take to answer after its start. A desktop's has a virtual machine to boot. */
const DAEMON_START_MS = 30_000;
const DESKTOP_START_MS = 180_000;

/** Makes sure of an engine with the worker image in it. */
export async function ensureEngine(context: SetupContext): Promise<{ engine: string; image: string }> {
  const { env, offline, progress } = context;
  await provideEngine(thisHost(env), context);
  const backend = await openEngine({ runId: `setup-${process.pid}`, env, offline, onProgress: progress.say });
  try {
    return { engine: backend.name, image: await backend.image() };
  } finally {
    await backend.close();
  }
}

/**
 * Starts the engine that is installed, or installs one if there is none or it will not start. Neither would mend a
 * wrong address, or an engine that is forbidden or hangs, so those errors stand.
 */
export async function provideEngine(host: Host, context: SetupContext, startMs?: number): Promise<void> {
  const absence = await whyNoEngine(host);
  if (!absence) return;
  if (!(absence instanceof NoEngine)) throw absence;
  const { stopped } = absence;
  if (!stopped) return install(absence, host, context);

  if (!(await context.confirm(`${stopped.name} is not running. Start it with \`${stopped.start}\`?`))) throw absence;
  const failure = await start(stopped, host, context, startMs);
  if (!failure) return;
  const message = `${stopped.name} did not start: ${failure}.`;
  const unstarted = new PortholeError("engine", message, "Its own log says why. Mend that, and run this again.");
  if (stopped.name !== "Docker") throw unstarted;
  // Docker needs rights over the network that a container or a locked-down machine may lack, and Podman does not.
  context.progress.say(message);
  await install(unstarted, host, context);
}

function whyNoEngine(host: Host): Promise<unknown> {
  return discover(host).then(
    (engine) => engine.close(),
    (error) => error,
  );
}

/** Gives the reason if the engine did not come up. */
async function start(
  engine: StoppedEngine,
  host: Host,
  context: SetupContext,
  limitMs = engine.name === "Docker" ? DAEMON_START_MS : DESKTOP_START_MS,
): Promise<string | undefined> {
  context.progress.say(`Starting ${engine.name}: ${engine.start}`);
  try {
    await runScript(engine.start, host);
  } catch (error) {
    return messageOf(error);
  }
  for (const deadline = Date.now() + limitMs; ; await sleep(250)) {
    const absence = await whyNoEngine(host);
    if (!absence) return undefined;
    if (Date.now() < deadline) continue;
    // It is there now, and has a remedy of its own, as when this user may not use it.
    if (!(absence instanceof NoEngine)) throw absence;
    return `it did not answer within ${limitMs / 1000} s`;
  }
}

/** `absence` is the error that stands if no engine can be installed. */
async function install(absence: PortholeError, host: Host, context: SetupContext): Promise<void> {
  const { name, script } = installation(host, process.arch) ?? {};
  if (!script) {
    const remedy = "Install Docker or Podman: set-up knows no package manager here. Or name an engine in DOCKER_HOST.";
    throw absence instanceof NoEngine ? new PortholeError("engine", absence.message, remedy) : absence;
  }
  if (!(await context.confirm(`No container engine is running. Install ${name} with \`${script}\`?`))) {
    const remedy = `Install ${name} with this command, which --yes runs for you:\n  ${script}`;
    throw new PortholeError("engine", absence.message, remedy);
  }

  context.progress.say(`Installing ${name}: ${script}`);
  await runScript(script, host).catch((error) => {
    throw new PortholeError(
      "engine",
      `${name} could not be installed: ${messageOf(error)}.`,
      "Mend what the package manager reports above, or install Docker or Podman yourself, and run this again.",
    );
  });
}

function runScript(script: string, host: Host): Promise<void> {
  return runCommand(["/bin/sh", "-c", script], {
    ...host.env,
    PATH: systemFolders(host),
    DEBIAN_FRONTEND: "noninteractive",
  });
}
