import { setImmediate as nextTurn } from "node:timers/promises";
import type { TaskResult } from "../contract/result.js";
import type { Input } from "../contract/slice.js";
import { modelFor } from "../models/roles.js";
import { openSandbox } from "../sandbox/open.js";
import type { Run } from "./context.js";
import type { Desk } from "./desk.js";
import { plan } from "./plan.js";
import { Permits } from "./scheduling/permits.js";
import { Pool } from "./scheduling/pool.js";
import { reviewerFor } from "./second-opinion.js";
import type { Slices } from "./slices.js";
import { runSlice } from "./stages.js";
import { runTask } from "./task.js";

/**
 * Runs every slice. All tasks start at once: they look in the cache and book containers while the plan is being made,
 * and then wait their turn. The containers are removed while the summary is being written.
 */
export async function dispatch(desk: Desk, slices: Slices, inputs: readonly Input[]): Promise<TaskResult[]> {
  const { job, settings, record, cache, ledger, signal } = desk;
  // An error in any strand ends the run, and is thrown once the others have wound down.
  const strand = <T>(work: Promise<T>) =>
    work.catch((error: unknown): undefined => {
      if (!signal.aborted) desk.fail(error);
    });
  const checked = strand(checkModels(desk));
  const planned = strand(checked.then(() => plan(desk, slices)));
  const pool = await strand(openPool(desk));
  await checked;
  if (!pool) return planned.then(() => []);

  const permits = new Permits(settings.concurrency);
  let warmed = false;
  const run: Run = {
    ...{ job, settings, record, cache, ledger, signal, inputs, pool, permits },
    emit: (event) => desk.emit(event),
    warn: (message) => desk.warn(message),
    endpoints: () => desk.endpoints(),
    delegate: (task) => runTask(run, task),
    // Loading a second model, or one during the plan, could push out the one in use.
    warm: (model) => {
      if (!warmed) void strand(planned.then(async () => (await desk.endpoints()).warm(model, settings.contextTokens)));
      warmed = true;
    },
  };
  const results = [...slices].map(([id, slice]) => strand(runSlice(run, id, slice)));
  const [order = []] = await Promise.all([planned, nextTurn()]);
  permits.open(order);
  const bySlice = await Promise.all(results);
  void pool.close();
  return bySlice.flatMap((tasks) => tasks ?? []);
}

async function openPool(desk: Desk): Promise<Pool> {
  const { job, settings, record, signal } = desk;
  const onProgress = (message: string) => desk.emit({ type: "progress", message });
  const pool = new Pool(
    await openSandbox({ ...settings, runId: record.id, signal, onProgress }),
    settings.concurrency,
    signal,
  );
  desk.onClose(() => pool.close());
  for (const { contract } of job.workers) await pool.image(contract.image);
  return pool;
}

/** Finds a missing model before any work is done. */
async function checkModels(desk: Desk): Promise<void> {
  const { job } = desk;
  const { models, maxEscalations } = desk.settings;
  const thinkers = job.workers.filter(({ contract }) => !contract.command);
  const mayEscalate = thinkers.length > 0 && (maxEscalations > 0 || job.recovery.diagnose);
  const needed = [
    ...thinkers.map(({ contract }) => modelFor(models, contract.model)),
    thinkers.some(
      ({ contract }) => contract.tools.includes("delegate") && modelFor(models, contract.model) === models.lead,
    ) && models.worker,
    (job.plan || mayEscalate) && models.lead,
    ...job.workers.flatMap(({ contract, review }) => {
      const authors = [modelFor(models, contract.model), ...(mayEscalate ? [models.lead] : [])];
      return review ? authors.map((author) => reviewerFor(models, author)) : [];
    }),
    job.summary !== undefined && models.synthesis,
  ];
  for (const model of needed) if (model) (await desk.endpoints()).digest(model);
}
