// Two guards are up to the cluster's plugin and its kubelets, and no API says whether they hold. So they are tried.
import { type Gap, type Guard, StartError } from "../sandbox.js";
import type { Launcher } from "./launcher.js";
import type { Order } from "./manifests.js";
import { type Probe, persist, startProbe } from "./probe.js";

export const TESTED: readonly Guard[] = ["network", "processes"];

/** The one that deploy/network-policy.yaml opens between canaries. */
const PORT = 8080;

/** A plugin may take a while to let a new Pod through. */
const CONTROL_MS = 15_000;
const SEALED_MS = 2000;

const LISTENER = `
  const server = require("net").createServer((socket) => socket.on("error", () => {}).end());
  const listening = new Promise((resolve) => server.listen(${PORT}, () => resolve(true)));
  const answer = () => listening;`;

const CALLER = `
  const knock = (host) => new Promise((resolve) => {
    const socket = require("net").connect({ host, port: ${PORT}, timeout: 500 });
    const end = (reached) => (socket.destroy(), resolve(reached));
    socket.on("connect", () => end(true)).on("timeout", () => end(false)).on("error", () => setTimeout(end, 200, false));
  });
  async function reaches({ host, ms }) {
    for (const until = Date.now() + ms; Date.now() < until; ) if (await knock(host)) return true;
    return false;
  }
  // No child is reaped until this returns, so each one counts, although it exits at once.
  function isLimitedTo(count) {
    for (let started = 0; started < count; started++) {
      const child = require("child_process").spawn(process.execPath, ["--version"], { stdio: "ignore" });
      if (!child.pid) return new Promise((resolve) => child.on("error", ({ code }) => resolve(code === "EAGAIN")));
    }
    return false;
  }
  const answer = (question) => (question.host ? reaches(question) : isLimitedTo(question.processes));`;

type Image = Pick<Order, "image" | "custom">;

/** A guard that cannot be tested counts as a gap. */
export async function testGuards(launcher: Launcher, image: Image, processes: number): Promise<Gap[]> {
  try {
    return await persist(() => trial(launcher, image, processes));
  } catch (error) {
    if (!(error instanceof StartError)) throw error;
    return TESTED.map((guard) => ({ guard, cause: `it could not be tested: ${error.kind}, ${error.message}` }));
  }
}

/** The only address that is ever dialled is that of the listener, a Pod of this run. At most two Pods run at once. */
async function trial(launcher: Launcher, image: Image, processes: number): Promise<Gap[]> {
  const starts: Promise<Probe>[] = [];
  const start = (role: Order["role"], source: string) => {
    const probe = startProbe(launcher, { ...image, role }, source);
    starts.push(probe);
    return probe;
  };
  try {
    const [listener, control] = await Promise.all([start("canary", LISTENER), start("canary", CALLER)]);
    const host = listener.pod.status?.podIP;
    if (!host) throw new StartError("start-failed", "the listening Pod has no address");
    await listener.ask();
    const reachable = await control.ask({ host, ms: CONTROL_MS });
    await control.destroy();

    const sealed = await start("worker", CALLER);
    const escaped = await sealed.ask({ host, ms: SEALED_MS });
    // Silence proves nothing if the listener has gone meanwhile.
    await listener.ask();
    const limited = await sealed.ask({ processes });

    const findings: [Guard, boolean, string][] = [
      ["network", escaped !== false, "a Pod with a worker's labels reached another Pod, so no NetworkPolicy seals it"],
      ["network", !escaped && !reachable, "it could not be tested: the policy porthole-canary is not in force"],
      ["processes", limited !== true, `the kubelet has no podPidsLimit of ${processes} or less`],
    ];
    return findings.filter(([, found]) => found).map(([guard, , cause]) => ({ guard, cause }));
  } finally {
    await Promise.allSettled(starts.map(async (probe) => (await probe).destroy()));
  }
}
