import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { hasTool } from "../contract/contract.js";
import { isRecord, parseJson } from "../contract/json.js";
import { attempt, effects, type TaskResult } from "../contract/result.js";
import { VERSION } from "../host/package.js";
import { stage } from "../material/stage.js";
import type { Settings } from "../options/settings.js";
import { type Answer, answer } from "../validator/validate.js";
import type { AttemptOutcome } from "./attempt/attempt.js";
import { anyPromptFor, standardFor } from "./attempt/briefing.js";
import { windowSpecFor } from "./attempt/placement.js";
import { judge } from "./judge.js";
import type { Solution } from "./solve.js";
import { hostsFor, type Runner, type Task, usesCallersStreams } from "./task.js";

const entry = z.object({
  slice_id: z.string(),
  answer,
  effects,
  attempt: attempt.extend({ outcome: z.literal("accepted") }),
});

/** One task's place in the cache, which is named by all that could change its answer. */
export class AnswerCache {
  private constructor(
    private readonly runner: Pick<Runner, "context" | "runChild">,
    private readonly task: Task,
    private readonly key: string,
    private readonly hasSameWeights: () => boolean,
  ) {}

  /**
   * Undefined for a task that must really run: one with a workspace, the caller's streams or allowed hosts, or with a
   * model whose weights could be swapped unseen. A slice may waive the first and the third.
   */
  static async of(runner: Runner, task: Task): Promise<AnswerCache | undefined> {
    const { context, pool } = runner;
    const { settings } = context;
    const { contract } = task.worker;
    const commit = task.slice.reusable ? task.slice.tree?.commit : undefined;
    const mustRun = contract.workspace || hostsFor(settings, task).length > 0;
    if ((mustRun && commit === undefined) || usesCallersStreams(context.caller, task)) return undefined;
    const endpoints = contract.kind === "model" ? await context.endpoints() : undefined;
    const models = endpoints ? [task.model, ...(settings.maxEscalations > 0 ? [task.strongest] : [])] : [];
    const weightsNow = () => models.map((model) => endpoints?.weights(model));
    const weights = weightsNow();
    if (weights.includes(undefined)) return undefined;
    // A child gets what is left of its parent's time and tokens, which is never the same twice.
    const budget = task.parentId === null ? contract.budget : { ...contract.budget, seconds: 0, tokens: 0 };
    const key = context.cache.key({
      windows: task.slice.windows.map(({ source: _, ...shown }) => shown),
      contract: { ...contract, budget },
      input: task.input,
      commit: commit && [commit, hostsFor(settings, task), surroundingsOf(settings)],
      // The same window can have another id in another run.
      prompt: anyPromptFor({ ...task, sliceId: "" }, settings.contextTokens),
      models: [models, weights],
      box: await windowSpecFor(context, task),
      sandbox: [pool.backend.name, settings.runtime, settings.acceptUnenforced],
    });
    return new AnswerCache(runner, task, key, () => isDeepStrictEqual(weightsNow(), weights));
  }

  /** A hit is trusted no more than a worker is: it goes through every check again, and gets a record of its own. */
  async recall(children: TaskResult[]): Promise<Pick<Solution, "verdict" | "attempts" | "effects"> | undefined> {
    const { task } = this;
    const { context, runChild } = this.runner;
    const hit = entry.safeParse(context.cache.get(this.key)).data;
    if (!hit) return undefined;
    const { windows, files } = stage(task.slice.windows);
    const answer = forSlice(hit.answer, hit.slice_id, task.sliceId);
    const verdict = await judge(runChild, task, { answer, windows, children });
    if ("failure" in verdict || !verdict.accepted) return undefined;

    const folder = context.record.openAttempt(task.id);
    // This run has copied no tree, so it has none to vouch for.
    const receipt = { ...hit.attempt.receipt, ...(task.worker.contract.workspace && { window_sha256: "" }) };
    const attempt = { ...hit.attempt, attempt_id: folder.id, tokens: 0, ms: 0, receipt };
    folder.writeBriefing(standardFor(task, windows), anyPromptFor(task, context.settings.contextTokens));
    folder.writeWindows(files);
    const written = folder.writeOutcome({ attempt, answer, granted: [], ...hit.effects });
    context.emit({ type: "attempt-ended", task_id: task.id, attempt, files: written });
    return { verdict, attempts: [attempt], effects: hit.effects };
  }

  /** An answer that drew on more than the key covers is not kept. */
  keep({ answer, attempt, effects, granted }: AttemptOutcome): void {
    if (granted.length > 0 || hasTool(this.task.worker.contract, "delegate") || !this.hasSameWeights()) return;
    if (effects.watch?.traced.complete === false) return;
    this.runner.context.cache.set(this.key, { slice_id: this.task.sliceId, answer, effects, attempt });
  }
}

/** What a workspace is given beside its tree. The version stands for the rules that watched it. */
function surroundingsOf({ install, includeCredentials, service, compose }: Settings): unknown {
  return [VERSION, install, includeCredentials, service, compose];
}

function forSlice(answer: Answer, was: string, is: string): Answer {
  const json = parseJson(answer.text);
  if (was === is || "problem" in json || !isRecord(json.value) || json.value.slice_id !== was) return answer;
  return { ...answer, text: JSON.stringify({ ...json.value, slice_id: is }) };
}
