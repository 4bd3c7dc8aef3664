import * as z from "zod";
import { isRecord, parseJson } from "../contract/json.js";
import type { Attempt, TaskResult } from "../contract/result.js";
import { stage } from "../material/stage.js";
import type { Answer, Verdict } from "../validator/validate.js";
import { boxSpecFor } from "./attempt/admission.js";
import type { Tried } from "./attempt/attempt.js";
import { promptFor, standardFor } from "./attempt/briefing.js";
import type { Run, Task } from "./context.js";
import { judge } from "./judge.js";

const entry = z.object({
  slice_id: z.string(),
  answer: z.object({ text: z.string(), cut_off: z.boolean() }),
  attempt: z.custom<Attempt>((value) => isRecord(value) && value.outcome === "accepted" && isRecord(value.receipt)),
});

/** One task's place in the cache, which is named by all that could change its answer. */
export class Memory {
  private constructor(
    private readonly run: Run,
    private readonly task: Task,
    private readonly key: string,
  ) {}

  static async of(run: Run, task: Task): Promise<Memory> {
    const { contract } = task.worker;
    const digestOf = async (model: string) =>
      contract.command ? null : [model, (await run.endpoints()).digest(model)];
    const key = run.cache.key({
      windows: task.slice.windows.map(({ source: _, ...shown }) => shown),
      contract,
      input: task.input,
      // The same window can have another id in another run.
      prompt: promptFor({ ...task, sliceId: "" }, run.settings),
      models: [await digestOf(task.model), run.settings.maxEscalations > 0 && (await digestOf(task.strongest))],
      box: await boxSpecFor(run, contract),
      sandbox: [run.pool.sandbox.name, run.settings.runtime, run.settings.acceptUnenforced],
    });
    return new Memory(run, task, key);
  }

  /** A hit is trusted no more than a worker is: it goes through every check again, and gets a record of its own. */
  async recall(children: TaskResult[]): Promise<{ verdict: Verdict; attempts: Attempt[] } | undefined> {
    const { run, task } = this;
    const hit = entry.safeParse(run.cache.get(this.key)).data;
    if (!hit) return undefined;
    const staging = stage(task.slice.windows);
    const answer = forSlice(hit.answer, hit.slice_id, task.sliceId);
    const verdict = await judge(run, task, answer, staging.windows, children);
    if (!verdict.accepted) return undefined;

    const folder = run.record.openAttempt(task.id);
    const attempt = { ...hit.attempt, attempt_id: folder.id, tokens: 0, ms: 0 };
    folder.writeBriefing(standardFor(task, staging.windows), promptFor(task, run.settings), staging.files);
    run.emit({
      type: "attempt-ended",
      task_id: task.id,
      attempt,
      files: folder.writeOutcome({ attempt, answer, granted: [] }),
    });
    return { verdict, attempts: [attempt] };
  }

  /** An answer that drew on more than the key covers is not kept. */
  keep({ answer, attempt, granted }: Tried): void {
    if (granted.length > 0 || this.task.worker.contract.tools.includes("delegate")) return;
    this.run.cache.set(this.key, { slice_id: this.task.sliceId, answer, attempt });
  }
}

function forSlice(answer: Answer, was: string, is: string): Answer {
  const json = parseJson(answer.text);
  if (was === is || "problem" in json || !isRecord(json.value) || json.value.slice_id !== was) return answer;
  return { ...answer, text: JSON.stringify({ ...json.value, slice_id: is }) };
}
