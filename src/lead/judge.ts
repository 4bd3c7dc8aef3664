import { messageOf } from "../contract/errors.js";
import type { TaskResult } from "../contract/result.js";
import type { NamedWindow } from "../material/stage.js";
import { type Answer, type Verdict, validate } from "../validator/validate.js";
import { standardFor } from "./attempt/briefing.js";
import { childOf, type Run, type Task } from "./context.js";
import { helperOf, type UserCheck } from "./job.js";

/** The validator's checks, and then the user's. A check that is a command joins `children`. */
export async function judge(
  run: Run,
  task: Task,
  answer: Answer,
  windows: readonly NamedWindow[],
  children: TaskResult[],
): Promise<Verdict> {
  const verdict = await validate(answer, task.worker.output, standardFor(task, windows));
  if (!verdict.accepted) return verdict;
  for (const [index, check] of task.worker.checks.entries()) {
    const reason = await objection(check, verdict.value, async (command) => {
      const worker = helperOf(task.worker, { worker: "check", command }, undefined);
      const result = await run.delegate(childOf(run, task, { worker, input: verdict.value }));
      children.push(result);
      return result.reason ?? undefined;
    });
    if (reason)
      return { accepted: false, check: "user-check", reason: `check ${index + 1}: ${reason}`, value: verdict.value };
  }
  return verdict;
}

async function objection(
  check: UserCheck,
  value: unknown,
  execute: (command: string[]) => Promise<string | undefined>,
) {
  if (typeof check !== "function") return execute(check.command);
  try {
    return await check(value);
  } catch (error) {
    return `it threw: ${messageOf(error)}`;
  }
}
