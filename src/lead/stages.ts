import type { Contract } from "../contract/contract.js";
import type { TaskResult } from "../contract/result.js";
import type { Slice } from "../contract/slice.js";
import { type Models, modelFor } from "../models/roles.js";
import { leastOverflow } from "./attempt/briefing.js";
import type { Worker } from "./job.js";
import { halve } from "./resize.js";
import { blockTask, runTask } from "./run-task.js";
import { isOfKind, type Runner, type Task } from "./task.js";

const MAX_HALVINGS = 6;
const TOO_LARGE = "not started: the slice is far too long for the model. Make smaller slices, or grant the read tool";

/** Runs all the job's workers on one slice: side by side, but for those that wait for others. */
export async function runSlice(runner: Runner, sliceId: string, slice: Slice): Promise<TaskResult[]> {
  const { context } = runner;
  const running = new Map<string, Promise<TaskResult[]>>();
  const swarms = new Map<string, Swarm>();

  async function runWorker(worker: Worker): Promise<TaskResult[]> {
    if (!worker.matches(slice)) return [];
    const earlier = await Promise.all(worker.after.map((name) => running.get(name) ?? []));
    if (earlier.some((results) => results.length === 0)) return [];
    const swarmName = worker.after.toSorted().join();
    const swarm = swarms.get(swarmName) ?? new Swarm(context.job.straggler_seconds);
    swarms.set(swarmName, swarm);

    const input = Object.fromEntries(earlier.map((results) => [results[0]?.worker, resultOf(results)]));
    const { models } = context;
    const task: Task = {
      id: `${sliceId}.${worker.contract.worker}`,
      parentId: null,
      sliceId,
      slice,
      worker,
      role: "worker",
      model: modelOf(models, worker.contract),
      strongest: models.lead,
      input: earlier.length > 0 ? input : undefined,
      tokens: context.tokens,
      signal: context.signal,
      hurry: swarm.hurry,
    };
    const missing = earlier.flat().find(({ accepted }) => !accepted);
    if (missing)
      return [
        blockTask(context, task, `not started: it comes after "${missing.worker}", which has no accepted result`),
      ];
    if (!worker.follows(input)) return [];
    const results = await runToFit(runner, task, MAX_HALVINGS);
    if (results.every(({ accepted }) => accepted)) swarm.finished();
    return results;
  }

  for (const worker of context.job.workers) running.set(worker.contract.worker, runWorker(worker));
  return (await Promise.all(running.values())).flat();
}

/** A window that does not fit in the model's context is split, so that none of it is dropped. */
async function runToFit(runner: Runner, task: Task, halvings: number): Promise<TaskResult[]> {
  const { context } = runner;
  const overflow = isOfKind(task, "model") ? leastOverflow(task, context.settings.contextTokens) : 0;
  const tried = overflow > 1 ? undefined : (context.record.accepted(task.id) ?? (await runTask(runner, task)));
  if (tried && tried.attempts.at(-1)?.cause !== "prompt-too-long") return [tried];
  const halves = halvings > 0 && overflow <= 2 ** halvings && halve(task.slice);
  if (!halves) return [tried ?? blockTask(context, task, TOO_LARGE)];
  context.emit({
    type: "recovery",
    task_id: task.id,
    diagnosis: "structural",
    action: "too long for the model, so it is split in two",
  });
  const parts = halves.map((slice, index) =>
    runToFit(runner, { ...task, id: `${task.id}.${"ab"[index]}`, slice, isPart: true }, halvings - 1),
  );
  return (await Promise.all(parts)).flat();
}

/** A command has no model, and counts as the workers' own where its reviewer is chosen. */
export function modelOf(models: Models, contract: Contract): string {
  return contract.kind === "model" ? modelFor(models, contract.model) : models.worker;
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
