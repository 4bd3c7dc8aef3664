import { cpus, loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

const SAMPLES = 5;
const SAMPLE_MS = 400;

/**
 * How many threads a model on this machine should use, or undefined for the server's own choice. Its threads wait for
 * each other at every step, so one that shares a core with other work slows them all.
 */
export async function threadsForLoad(): Promise<number | undefined> {
  const cores = cpus().length;
  // The average may be of work that has ended, and a sample may catch a container's start. All must show load.
  let busy = loadavg()[0] ?? 0;
  for (let count = 0; count < SAMPLES && threadsFor(cores, busy); count++) busy = Math.min(busy, await busyCores());
  return threadsFor(cores, busy);
}

/** Ollama takes one thread for each physical core, which is often half of `cores`. This is never more than that. */
export function threadsFor(cores: number, busy: number): number | undefined {
  if (cores < 2 || busy < 0.4 * cores) return undefined;
  return Math.max(1, Math.floor(Math.min(cores - busy, cores / 2)));
}

/** Work at a low priority gives way to the model, and does not count. */
async function busyCores(): Promise<number> {
  const busyMs = () => cpus().reduce((sum, { times }) => sum + times.user + times.sys, 0);
  const [before, started] = [busyMs(), performance.now()];
  await sleep(SAMPLE_MS);
  return (busyMs() - before) / (performance.now() - started);
}
