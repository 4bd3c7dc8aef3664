// A few lines of porthole's own that run in a Pod and answer questions, to learn what the API cannot tell.
import type { V1Pod } from "@kubernetes/client-node";
import { StartError } from "../backend.js";
import type { Launched, Launcher } from "./launcher.js";
import type { Order, PodImage } from "./manifests.js";

const ANSWER_MS = 60_000;
const MAX_TRIES = 3;

/** Calls the function `answer` in a Pod. */
export type Ask = (question?: unknown) => Promise<unknown>;

export interface Probe {
  pod: V1Pod;
  ask: Ask;
  destroy(): Promise<void>;
}

/** Node's arguments for a Pod that answers questions. `source` defines `answer`, and may call `say` and `hangUp`. */
export function answering(source: string): string[] {
  const script = `${source}
    const say = process.stdout.write.bind(process.stdout);
    const questions = require("readline").createInterface({ input: process.stdin })
      .on("line", async (line) => say(JSON.stringify(await answer(JSON.parse(line))) + "\\n"))
      .on("close", process.exit);
    const hangUp = () => questions.off("close", process.exit).close();`;
  return ["--eval", script];
}

/** Questions take turns. The Pod says nothing unasked, so no more is read than the answer. */
export function asker({ stdin, stdout, destroy }: Launched): Ask {
  let last: Promise<unknown> = Promise.resolve();
  async function ask(question: unknown): Promise<unknown> {
    const timer = setTimeout(destroy, ANSWER_MS);
    let line = "";
    try {
      stdin.write(`${JSON.stringify(question)}\n`);
      for await (const chunk of stdout.iterator({ destroyOnReturn: false })) {
        line += chunk;
        if (line.endsWith("\n")) break;
      }
      return JSON.parse(line);
    } catch (cause) {
      throw new StartError("start-failed", "a Pod gave no answer as it started", { cause });
    } finally {
      clearTimeout(timer);
    }
  }
  return (question = null) => {
    last = last.catch(() => {}).then(() => ask(question));
    return last;
  };
}

export async function startProbe(
  launcher: Launcher,
  order: PodImage & Pick<Order, "role">,
  source: string,
): Promise<Probe> {
  const limits = { memory_mb: 128, cpus: 1, scratch_mb: 1, open_files: 1024 };
  const launched = await launcher.launch({ ...order, args: answering(source), limits, files: [] });
  launched.stderr.resume();
  return { pod: launched.pod, destroy: launched.destroy, ask: asker(launched) };
}

/** A probe can be evicted like any Pod. One that found no room has already waited for it. */
export async function persist<T>(trial: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await trial();
    } catch (error) {
      const passing = error instanceof StartError && error.kind !== "quota-full" && error.kind !== "unschedulable";
      if (!passing || tries === MAX_TRIES) throw error;
    }
  }
}

/** Gives one answer from a Pod of its own. */
export function askOnce(
  launcher: Launcher,
  image: PodImage,
  source: string,
  question?: unknown,
): Promise<{ pod: V1Pod; answer: unknown }> {
  return persist(async () => {
    const probe = await startProbe(launcher, { ...image, role: "worker" }, source);
    return { pod: probe.pod, answer: await probe.ask(question).finally(probe.destroy) };
  });
}
