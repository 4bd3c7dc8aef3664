import { setImmediate as nextTurn } from "node:timers/promises";
import type { TaskResult } from "../contract/result.js";
import type { Input, Slice } from "../contract/slice.js";
import { findingsOf } from "./consolidate.js";
import type { RunContext } from "./context.js";
import { checkModels } from "./needed-models.js";
import { plan } from "./plan.js";
import { runTask } from "./run-task.js";
import { Permits } from "./scheduling/permits.js";
import { Pool } from "./scheduling/pool.js";
import type { Slices } from "./slices.js";
import { runSlice } from "./stages.js";
import type { Runner } from "./task.js";

/**
 * Runs the slices. All tasks start at once: they look in the cache and book containers while the plan is being made,
 * and then wait their turn. The containers are removed while the summary is being written.
 * Slices in reserve follow only if the workers on the others have all answered, and found nothing.
 */
export async function dispatch(context: RunContext, slices: Slices, inputs: readonly Input[]): Promise<TaskResult[]> {
  const { settings, record, signal } = context;
  const first = new Map([...slices].filter(([, { reserve }]) => !reserve));
  // An error in any strand ends the run, and is thrown once the others have wound down.
  const strand = <T>(work: Promise<T>) =>
    work.catch((error: unknown): undefined => {
      if (!signal.aborted) context.fail(error);
    });
  const checked = strand(checkModels(context));
  const planned = strand(checked.then(() => plan(context, first)));
  const pool = await strand(openPool(context));
  await checked;
  if (!pool) return planned.then(() => []);

  const permits = new Permits(settings.concurrency);
  let warmed = false;
  const runner: Runner = {
    context,
    inputs,
    pool,
    permits,
    runChild: (parent, changes) => {
      const { sliceId, slice, role, model, tokens, signal } = parent;
      const id = record.newTaskId(`${parent.id}.${changes.worker.contract.worker}`);
      const inherited = { sliceId, slice, role, model, strongest: model, tokens, signal };
      return runTask(runner, { id, parentId: parent.id, ...inherited, ...changes });
    },
    // Loading a second model, or one during the plan, could push out the one in use.
    warm: (model) => {
      if (!warmed)
        void strand(planned.then(async () => (await context.endpoints()).warm(model, settings.contextTokens)));
      warmed = true;
    },
  };
  const runAll = async (some: [string, Slice][]) => {
    const bySlice = await Promise.all(some.map(([id, slice]) => strand(runSlice(runner, id, slice))));
    return bySlice.flatMap((tasks) => tasks ?? []);
  };
  const running = runAll([...first]);
  const [order = []] = await Promise.all([planned, nextTurn()]);
  permits.open([...new Set([...order, ...slices.keys()])]);
  const results = await running;
  const reserve = [...slices].filter(([id]) => !first.has(id));
  if (reserve.length > 0 && results.every((task) => task.accepted && findingsOf(task, slices).length === 0))
    results.push(...(await runAll(reserve)));
  void pool.close();
  return results;
}

async function openPool(context: RunContext): Promise<Pool> {
  const pool = new Pool(await context.backend(), context.settings.concurrency, context.signal);
  context.onClose(() => pool.close());
  for (const { contract } of context.job.workers) await context.image(contract.image);
  return pool;
}
