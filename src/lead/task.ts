import type { TaskResult } from "../contract/result.js";
import type { Run, Task } from "./context.js";
import { type Reviewed, secondOpinion } from "./second-opinion.js";
import { spanOf } from "./slices.js";
import { solve } from "./solve.js";

/** Takes one worker on one slice to its verdict. Every worker goes this way, whoever asked for it. */
export async function runTask(run: Run, task: Task): Promise<TaskResult> {
  announce(run, task);
  return conclude(run, task, await secondOpinion(run, await solve(run, task)));
}

/** Records a task that cannot start. */
export function blockTask(run: Run, task: Task, reason: string): TaskResult {
  announce(run, task);
  const verdict = { accepted: false as const, check: "blocked", reason };
  return conclude(run, task, { verdict, task, attempts: [], children: [], granted: [] });
}

function announce(run: Run, { id, parentId, sliceId, worker }: Task): void {
  run.emit({
    type: "task-started",
    task_id: id,
    parent_id: parentId,
    slice_id: sliceId,
    worker: worker.contract.worker,
  });
}

function conclude(run: Run, task: Task, solution: Reviewed): TaskResult {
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
    attempts,
    children,
  };
  run.emit({ type: "task-ended", task: result, files: run.record.writeNote(result) });
  return result;
}
