// Pods that run a few lines of porthole's own in the worker's image, to learn what the API cannot tell.
import { createInterface } from "node:readline";
import type { V1Pod } from "@kubernetes/client-node";
import { StartError } from "../backend.js";
import type { Launcher } from "./launcher.js";
import type { Order } from "./manifests.js";

const ANSWER_MS = 60_000;
const MAX_TRIES = 3;

export interface Probe {
  pod: V1Pod;
  /** Calls the probe's function in its Pod. */
  ask(question?: unknown): Promise<unknown>;
  destroy(): Promise<void>;
}

/** `source` is a script that defines the function `answer`. */
export async function startProbe(
  launcher: Launcher,
  order: Pick<Order, "image" | "role">,
  source: string,
): Promise<Probe> {
  const script = `${source}
    require("readline").createInterface({ input: process.stdin })
      .on("line", async (line) => console.log(JSON.stringify(await answer(JSON.parse(line)))))
      .on("close", () => process.exit());`;
  const limits = { memory_mb: 128, cpus: 1, scratch_mb: 1, open_files: 1024 };
  const { pod, stdin, stdout, stderr, destroy } = await launcher.launch({
    ...order,
    args: ["--eval", script],
    limits,
    files: [],
  });
  stderr.resume();
  const lines = createInterface({ input: stdout })[Symbol.asyncIterator]();
  return {
    pod,
    destroy,
    async ask(question = null) {
      const timer = setTimeout(destroy, ANSWER_MS);
      stdin.write(`${JSON.stringify(question)}\n`);
      const line = await lines.next().finally(() => clearTimeout(timer));
      try {
        return JSON.parse(line.value);
      } catch (cause) {
        throw new StartError("start-failed", "a Pod of porthole's own gave no answer", { cause });
      }
    },
  };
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
