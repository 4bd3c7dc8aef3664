// No API says whether a NetworkPolicy holds, and some plugins give a new Pod a network until they have programmed its
// policy. So each Pod shows that it cannot reach a listener, which another Pod could. No other address is ever dialled.
import { type Gap, StartError } from "../backend.js";
import type { Launcher } from "./launcher.js";
import type { PodImage } from "./manifests.js";
import { type Ask, type Probe, persist, startProbe } from "./probe.js";

/** The one that deploy/network-policy.yaml opens on canaries. */
const PORT = 8080;

/** A plugin may take a while to let a new Pod through, or to shut it in. A knock takes a quarter of a second. */
const CONTROL_KNOCKS = 60;
const SEALED_KNOCKS = 4;
const SEALING_MS = 15_000;

const LISTENER = `
  const server = require("net").createServer((socket) => socket.on("error", () => {}).end());
  const listening = new Promise((resolve) => server.listen(${PORT}, () => resolve(true)));
  const answer = () => listening;`;

/** Knocks are counted, and none is given up on before the last, so that a starved Pod cannot pass for a sealed one. */
export const REACHES: string = `
  async function reaches({ host, knocks }) {
    const sockets = [];
    let reached = false;
    while (!reached && sockets.length < knocks) {
      sockets.push(require("net").connect(${PORT}, host, () => (reached = true)).on("error", () => {}));
      await require("timers/promises").setTimeout(250);
    }
    await require("timers/promises").setImmediate();
    for (const socket of sockets) socket.destroy();
    return reached;
  }`;

/** Has a Pod that can answer with `reaches` prove its seal, and gives the gap if it cannot. */
export type Proof = (ask: Ask) => Promise<Gap[]>;

export class Seal {
  #listener: Promise<Probe | undefined> | undefined;
  /** Once one Pod has shown it, it stands for the run, and no other Pod waits to be shut in. */
  #gap: Gap | undefined;

  constructor(private readonly launcher: Launcher) {}

  /** Call it before the Pod is made, so that the listener gets its room first. */
  async prepare(image: PodImage): Promise<Proof> {
    this.#listener ??= this.#listen(image).catch((error) => {
      if (!(error instanceof StartError)) throw error;
      return void this.#found(`it could not be tested: ${error.kind}, ${error.message}`);
    });
    const started = this.#listener;
    const listener = await started;
    if (this.#gap || !listener) return async () => [this.#gap ?? []].flat();
    if (await listens(listener)) return (ask) => this.#prove(ask, listener);
    await listener.destroy();
    if (this.#listener === started) this.#listener = undefined;
    return this.prepare(image);
  }

  async #prove(ask: Ask, listener: Probe): Promise<Gap[]> {
    const knock = { host: listener.pod.status?.podIP, knocks: SEALED_KNOCKS };
    for (const deadline = Date.now() + SEALING_MS; !this.#gap && (await ask(knock)) !== false; ) {
      if (Date.now() < deadline) continue;
      this.#found("a Pod with a worker's labels reached another Pod, so no NetworkPolicy seals it");
      await listener.destroy();
    }
    // Silence proves nothing if the listener has gone meanwhile.
    const heard = await listens(listener);
    if (this.#gap) return [this.#gap];
    if (heard) return [];
    throw new StartError("evicted", "the Pod that this one's seal is tested against has gone");
  }

  /** Undefined if no Pod can reach it, since silence then proves nothing. */
  #listen(image: PodImage): Promise<Probe | undefined> {
    const canary = { ...image, role: "canary" as const };
    return persist(async () => {
      const starts = [LISTENER, `${REACHES} const answer = reaches;`].map((source) =>
        startProbe(this.launcher, canary, source),
      );
      let kept: Probe | undefined;
      try {
        const [listener, control] = (await Promise.all(starts)) as [Probe, Probe];
        const host = listener.pod.status?.podIP;
        if (!host) throw new StartError("start-failed", "the listening Pod has no address");
        await listener.ask();
        const reached = await control.ask({ host, knocks: CONTROL_KNOCKS });
        await listener.ask();
        if (reached) kept = listener;
        else this.#found("it could not be tested: the policy porthole-canary is not in force");
        return kept;
      } finally {
        await Promise.allSettled(
          starts.map((start) => start.then((probe) => (probe === kept ? undefined : probe.destroy()))),
        );
      }
    });
  }

  #found(cause: string): void {
    this.#gap ??= { guard: "network", cause };
  }
}

function listens(listener: Probe): Promise<boolean> {
  return listener.ask().then(Boolean, () => false);
}
