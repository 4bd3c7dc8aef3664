// Two guards are up to the cluster's plugin and its kubelets, and no API says whether they hold. So they are tried.
import { type Gap, type Guard, StartError } from "../backend.js";
import type { Launcher } from "./launcher.js";
import type { Order } from "./manifests.js";
import { type Probe, persist, startProbe } from "./probe.js";

export const TESTED: readonly Guard[] = ["network", "processes"];

/** The one that deploy/network-policy.yaml opens between canaries. */
const PORT = 8080;

/** A plugin may take a while to let a new Pod through. */
const CONTROL_KNOCKS = 60;
const SEALED_KNOCKS = 8;

const LISTENER = `
  const server = require("net").createServer((socket) => socket.on("error", () => {}).end());
  const listening = new Promise((resolve) => server.listen(${PORT}, () => resolve(true)));
  const answer = () => listening;`;

const CALLER = `
  // Knocks are counted, and none is given up on, so that a starved Pod cannot pass for a sealed one.
  async function reaches({ host, knocks }) {
    let reached = false;
    while (!reached && knocks-- > 0) {
      require("net").connect(${PORT}, host, () => (reached = true)).on("error", () => {});
      await require("timers/promises").setTimeout(250);
    }
    return reached;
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

type Image = Pick<Order, "image">;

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
    const reachable = await control.ask({ host, knocks: CONTROL_KNOCKS });
    await control.destroy();

    const sealed = await start("worker", CALLER);
    const escaped = await sealed.ask({ host, knocks: SEALED_KNOCKS });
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
