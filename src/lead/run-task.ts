import type { TaskResult } from "../contract/result.js";
import type { RunContext } from "./context.js";
import { type Reviewed, secondOpinion } from "./second-opinion.js";
import { spanOf } from "./slices.js";
import { solve } from "./solve.js";
import type { Runner, Task } from "./task.js";

/** Takes one worker on one slice to its verdict. Every worker goes this way, whoever asked for it. */
export async function runTask(runner: Runner, task: Task): Promise<TaskResult> {
  announce(runner.context, task);
  return conclude(runner.context, task, await secondOpinion(runner, await solve(runner, task)));
}

/** Records a task that cannot start. */
export function blockTask(context: RunContext, task: Task, reason: string): TaskResult {
  announce(context, task);
  const verdict = { accepted: false as const, check: "blocked", reason };
  return conclude(context, task, { verdict, task, attempts: [], children: [], granted: [] });
}

function announce(context: RunContext, { id, parentId, sliceId, worker }: Task): void {
  context.emit({
    type: "task-started",
    task_id: id,
    parent_id: parentId,
    slice_id: sliceId,
    worker: worker.contract.worker,
  });
}

function conclude(context: RunContext, task: Task, solution: Reviewed): TaskResult {
  const { verdict, attempts, children, cached, second_opinion } = solution;
  const { contract } = task.worker;
  const keepsPartial = !verdict.accepted && (contract.on_failure === "partial" || verdict.check === "second-opinion");
  const result: TaskResult = {
    slice_id: task.sliceId,
    worker: contract.worker,
    task_id: task.id,
    parent_id: task.parentId,
    ...(task.isPart && { part: task.slice.windows.map(spanOf) }),
    ...(verdict.accepted
      ? { accepted: true, reason: null, result: verdict.value, citations: verdict.citations }
      : { accepted: false, reason: verdict.reason, result: null, citations: [] }),
    ...(keepsPartial && verdict.value !== undefined && { partial: verdict.value }),
    ...(solution.needsPerson && { needs_person: true }),
    ...(cached && { cached }),
    ...(second_opinion && { second_opinion }),
    ...solution.effects,
    attempts,
    children,
  };
  context.emit({ type: "task-ended", task: result, files: context.record.writeNote(result) });
  return result;
}
