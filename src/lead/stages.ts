import type { TaskResult } from "../contract/result.js";
import type { Slice } from "../contract/slice.js";
import { modelFor } from "../models/roles.js";
import { leastOverflow } from "./attempt/briefing.js";
import type { Run, Task } from "./context.js";
import type { Worker } from "./job.js";
import { halve } from "./resize.js";
import { blockTask, runTask } from "./task.js";

const MAX_HALVINGS = 6;
const TOO_LARGE = "not started: the slice is far too long for the model. Make smaller slices, or grant the read tool";

/** Runs all the job's workers on one slice: side by side, but for those that wait for others. */
export async function runSlice(run: Run, sliceId: string, slice: Slice): Promise<TaskResult[]> {
  const running = new Map<string, Promise<TaskResult[]>>();
  const swarms = new Map<string, Swarm>();

  async function runWorker(worker: Worker): Promise<TaskResult[]> {
    if (!worker.matches(slice)) return [];
    const earlier = await Promise.all(worker.after.map((name) => running.get(name) ?? []));
    if (earlier.some((results) => results.length === 0)) return [];
    const swarmName = worker.after.toSorted().join();
    const swarm = swarms.get(swarmName) ?? new Swarm(run.job.straggler_seconds);
    swarms.set(swarmName, swarm);

    const input = Object.fromEntries(earlier.map((results) => [results[0]?.worker, resultOf(results)]));
    const { models } = run.settings;
    const task: Task = {
      id: `${sliceId}.${worker.contract.worker}`,
      parentId: null,
      sliceId,
      slice,
      worker,
      role: "worker",
      model: modelFor(models, worker.contract.model),
      strongest: models.lead,
      input: earlier.length > 0 ? input : undefined,
      ledger: run.ledger,
      signal: run.signal,
      hurry: swarm.hurry,
    };
    const missing = earlier.flat().find(({ accepted }) => !accepted);
    if (missing)
      return [blockTask(run, task, `not started: it comes after "${missing.worker}", which has no accepted result`)];
    if (!worker.follows(input)) return [];
    const results = await runToFit(run, task, MAX_HALVINGS);
    if (results.every(({ accepted }) => accepted)) swarm.finished();
    return results;
  }

  for (const worker of run.job.workers) running.set(worker.contract.worker, runWorker(worker));
  return (await Promise.all(running.values())).flat();
}

/** A window that does not fit in the model's context is split, so that none of it is dropped. */
async function runToFit(run: Run, task: Task, halvings: number): Promise<TaskResult[]> {
  const overflow = leastOverflow(task, run.settings);
  const tried = overflow > 1 ? undefined : (run.record.accepted(task.id) ?? (await runTask(run, task)));
  if (tried && tried.attempts.at(-1)?.cause !== "prompt-too-long") return [tried];
  const halves = halvings > 0 && overflow <= 2 ** halvings && halve(task.slice);
  if (!halves) return [tried ?? blockTask(run, task, TOO_LARGE)];
  run.emit({
    type: "recovery",
    task_id: task.id,
    diagnosis: "structural",
    action: "too long for the model, so it is split in two",
  });
  const parts = halves.map((slice, index) =>
    runToFit(run, { ...task, id: `${task.id}.${"ab"[index]}`, slice, isPart: true }, halvings - 1),
  );
  return (await Promise.all(parts)).flat();
}

function resultOf(parts: readonly TaskResult[]): unknown {
  return parts.length === 1 ? parts[0]?.result : parts.map(({ result }) => result);
}

/** The workers that start together on a slice. Once one has an accepted result, the others are on a shorter clock. */
class Swarm {
  finished = () => {};
  readonly hurry: Promise<number> | undefined;

  constructor(seconds: number | undefined) {
    if (seconds !== undefined) this.hurry = new Promise((resolve) => (this.finished = () => resolve(seconds)));
  }
}
