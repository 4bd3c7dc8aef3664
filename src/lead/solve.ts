import type { Attempt, Effects, TaskResult } from "../contract/result.js";
import type { NamedWindow } from "../material/stage.js";
import type { Verdict } from "../validator/validate.js";
import { withEarlierFindings } from "../watch/retries.js";
import { cancelled } from "../workspace/lost.js";
import { AnswerCache } from "./answer-cache.js";
import { attempt } from "./attempt/attempt.js";
import { Recovery } from "./recovery.js";
import { type Runner, type Task, usesCallersStreams } from "./task.js";

export interface Solution {
  verdict: Verdict;
  effects?: Effects;
  attempts: Attempt[];
  children: TaskResult[];
  /** The task as it was last tried, which recovery may have changed. */
  task: Task;
  granted: NamedWindow[];
  cached?: true;
  needsPerson?: boolean;
}

/** The attempt loop: look in the cache, try, and recover, until an answer is accepted or nothing is left to try. */
export async function solve(runner: Runner, first: Task): Promise<Solution> {
  const history = { attempts: [] as Attempt[], children: [] as TaskResult[] };
  const cache = await AnswerCache.of(runner, first);
  const hit = await cache?.recall(history.children);
  if (hit) {
    // The answer may be an escalation's, and its reviewer must not be the model that gave it.
    const task = { ...first, model: hit.attempts[0]?.model ?? first.model };
    return { ...history, ...hit, task, granted: [], cached: true };
  }
  if (first.worker.contract.kind === "model") runner.warm(first.model);

  const recovery = new Recovery(runner, first, history);
  let last: Pick<Solution, "verdict" | "effects"> | undefined;
  for (let task = first; ; ) {
    const tried = await attempt(runner, task);
    if (!tried) {
      const why = task.signal.aborted ? cancelled(task.signal).reason : "the token budget was spent";
      const earlier = last?.verdict.accepted === false ? `${last.verdict.reason}; not tried again` : "not started";
      const verdict = { accepted: false as const, check: "cancelled", reason: `${earlier}: ${why}` };
      return { ...history, ...last, verdict: { ...verdict, value: last?.verdict.value }, task: first, granted: [] };
    }
    history.attempts.push(tried.attempt);
    history.children.push(...tried.children);
    const { cause, reason } = tried.attempt;
    const failure = { accepted: false as const, check: `${cause}`, reason: `${cause}: ${reason}` };
    const effects = withEarlierFindings(tried.effects, last?.effects);
    last = { verdict: tried.verdict ?? { ...failure, value: last?.verdict.value }, effects };
    if (last.verdict.accepted) {
      if (task.slice === first.slice) cache?.keep(tried);
      return { ...history, ...last, task, granted: tried.granted };
    }
    // A command that has used the caller's own streams cannot be run on them again.
    const next = await recovery.next(
      task,
      tried.attempt,
      tried.effects.command !== undefined && usesCallersStreams(runner.context.caller, task),
    );
    if (!next) return { ...history, ...last, task: first, granted: [], needsPerson: recovery.needsPerson };
    task = next;
  }
}
