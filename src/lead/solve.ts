import type { Attempt, TaskResult } from "../contract/result.js";
import type { NamedWindow } from "../material/stage.js";
import type { Verdict } from "../validator/validate.js";
import { attempt } from "./attempt/attempt.js";
import { cancelled } from "./attempt/supervise.js";
import type { Run, Task } from "./context.js";
import { Memory } from "./memory.js";
import { Recovery } from "./recovery.js";

export interface Solution {
  verdict: Verdict;
  attempts: Attempt[];
  children: TaskResult[];
  /** The task as it was last tried, which recovery may have changed. */
  task: Task;
  granted: NamedWindow[];
  cached?: true;
  needsPerson?: boolean;
}

/** The attempt loop: look in the cache, try, and recover, until an answer is accepted or nothing is left to try. */
export async function solve(run: Run, first: Task): Promise<Solution> {
  const attempts: Attempt[] = [];
  const children: TaskResult[] = [];
  const memory = await Memory.of(run, first);
  const recalled = await memory.recall(children);
  if (recalled) {
    // The answer may be an escalation's, and its reviewer must not be the model that gave it.
    const task = { ...first, model: recalled.attempts[0]?.model ?? first.model };
    return { ...recalled, children, task, granted: [], cached: true };
  }
  if (!first.worker.contract.command) run.warm(first.model);

  const recovery = new Recovery(run, children);
  let verdict: Verdict | undefined;
  for (let task: Task | undefined = first; task; task = await recovery.next(task, attempts)) {
    const tried = await attempt(run, task);
    if (!tried) {
      const why = task.signal.aborted ? cancelled(task).reason : "the token budget was spent";
      const earlier = verdict?.accepted === false ? `${verdict.reason}; not tried again` : "not started";
      verdict = { ...verdict, accepted: false, check: "cancelled", reason: `${earlier}: ${why}` };
      break;
    }
    attempts.push(tried.attempt);
    children.push(...tried.children);
    const { cause, reason } = tried.attempt;
    verdict = tried.verdict ?? {
      accepted: false,
      check: `${cause}`,
      reason: `${cause}: ${reason}`,
      value: verdict?.value,
    };
    if (verdict.accepted) {
      if (task.slice === first.slice) memory.keep(tried);
      return { verdict, attempts, children, task, granted: tried.granted };
    }
  }
  if (!verdict) throw new Error("a task ended before its first attempt");
  return { verdict, attempts, children, task: first, granted: [], needsPerson: recovery.needsPerson };
}
