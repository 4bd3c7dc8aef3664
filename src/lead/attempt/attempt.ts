import { StartError } from "../../backend/backend.js";
import type { ModelContract } from "../../contract/contract.js";
import type { Attempt, Effects, Fault, Receipt, TaskResult } from "../../contract/result.js";
import type { NamedWindow } from "../../material/stage.js";
import type { AttemptFolder } from "../../runs/attempt-folder.js";
import type { Answer, Verdict } from "../../validator/validate.js";
import { saveChanges } from "../../workspace/files-out.js";
import { describeLimit } from "../../workspace/limits.js";
import { cancelled, faultOf } from "../../workspace/lost.js";
import type { Sandbox } from "../../workspace/sandbox.js";
import { judge } from "../judge.js";
import type { Claimant } from "../scheduling/permits.js";
import { TokenBudget } from "../scheduling/token-budget.js";
import { isOfKind, type Runner, type Task } from "../task.js";
import { anyPromptFor, standardFor } from "./briefing.js";
import { workAsCommand } from "./command.js";
import { workAsModel } from "./model.js";
import { type Placement, placementFor } from "./placement.js";
import type { AttemptState } from "./session.js";
import type { WorkOutcome } from "./work.js";

export interface AttemptOutcome {
  attempt: Attempt;
  /** Absent if the worker gave none. */
  answer?: Answer;
  /** Absent if the attempt failed. */
  verdict?: Verdict;
  effects: Effects;
  /** Lines that the worker could cite, and that were not under /slice as windows. */
  granted: NamedWindow[];
  children: TaskResult[];
}

/** Undefined if the task is cancelled, or has no tokens left, by its turn. */
export async function attempt(runner: Runner, task: Task): Promise<AttemptOutcome | undefined> {
  const { context } = runner;
  const { contract, checks } = task.worker;
  const claimant = claimantFor(task);
  const { model } = claimant;
  const permit = runner.permits.for(claimant);
  const placement = await placementFor(runner, task);
  try {
    if (!(await permit.acquire()) || (model && task.tokens.remaining <= 0)) return undefined;
    const started = Date.now();
    const staged = contract.workspace ? [] : placement.windows;
    const folder = context.record.openAttempt(task.id);
    folder.writeBriefing(standardFor(task, staged), anyPromptFor(task, context.settings.contextTokens));
    const tokens = new TokenBudget(contract.budget.tokens, task.tokens);
    const windows = [...placement.windows];
    const state: AttemptState = { id: folder.id, permit, tokens, windows, children: [], served: [] };

    const { box, ending, effects = {}, returned } = await inContainer(runner, task, { placement, folder, state });
    permit.release();

    const answer = "failure" in ending ? undefined : ending;
    const judged =
      "failure" in ending ? ending : await judge(runner.runChild, task, { ...state, answer: ending, returned });
    const verdict = "failure" in judged ? undefined : judged;

    // Files that nothing is to judge are the user's, however the command ended. Any others must be accepted first.
    const isWanted = task.parentId === null && ((!model && checks.length === 0) || verdict?.accepted);
    if (returned) Object.assign(effects, await saveChanges(returned, isWanted ? context.caller : {}));
    if (!verdict?.accepted) delete effects.patch;

    const receipt: Receipt = {
      window_sha256: placement.sha256,
      image: await context.image(contract.image),
      model_digest: model && (state.served.at(-1)?.model(model)?.digest ?? (await context.endpoints()).digest(model)),
      sandbox: box?.isolation ?? null,
    };
    const ms = Date.now() - started;
    const attempt = { attempt_id: folder.id, model, ...outcomeOf(judged), tokens: tokens.spent, ms, receipt };
    const granted = windows.slice(staged.length);
    const outcome = { attempt, answer, granted, ...effects };
    const files = folder.writeOutcome(outcome, box?.channel.stdout.bytes(), box?.channel.stderr.bytes());
    context.emit({ type: "attempt-ended", task_id: task.id, attempt, files });
    return { attempt, answer, verdict, effects, granted, children: state.children };
  } finally {
    permit.release();
    await placement.close();
  }
}

/** Starts a container, gives it its slice, has it work, and discards it. `box` is absent if none started. */
async function inContainer(
  runner: Runner,
  task: Task,
  { placement, folder, state }: { placement: Placement; folder: AttemptFolder; state: AttemptState },
): Promise<WorkOutcome & { box?: Sandbox }> {
  const { context, pool } = runner;
  let box: Sandbox;
  try {
    box = await placement.start(folder);
  } catch (error) {
    if (task.signal.aborted) return { ending: cancelled(task.signal) };
    if (!(error instanceof StartError)) throw error;
    await pool.backend.checkHealth?.();
    return { ending: { failure: error.kind, reason: error.message } };
  }

  try {
    const { model } = claimantFor(task);
    const container = box.channel.box.id;
    context.emit({ type: "attempt-started", task_id: task.id, attempt_id: state.id, model, container });
    const outcome = await work(runner, task, box, state).catch((error): WorkOutcome => ({ ending: faultOf(error) }));

    const fault = "failure" in outcome.ending ? outcome.ending : undefined;
    const { budget } = task.worker.contract;
    if (fault?.failure === "out-of-memory") fault.reason += `, at ${describeLimit("memory", budget)}`;
    // What a frozen engine causes looks like the slice's own doing.
    if (fault && !task.signal.aborted && !outcome.returned) await pool.backend.checkHealth?.();
    return { ...outcome, box };
  } finally {
    pool.discard(box.channel);
  }
}

async function work(runner: Runner, task: Task, box: Sandbox, state: AttemptState): Promise<WorkOutcome> {
  await box.deliver();
  if (isOfKind(task, "command")) return workAsCommand(runner.context, task, box, state);
  return workAsModel(runner, task as Task<ModelContract>, box, state);
}

function claimantFor({ sliceId, model, parentId, role, signal, worker: { contract } }: Task): Claimant {
  const use = contract.kind === "model" ? { model, prefix: contract.task } : { model: null, prefix: undefined };
  return { sliceId, ...use, awaited: parentId !== null && role === "worker", signal };
}

function outcomeOf(judged: Verdict | Fault): Pick<Attempt, "outcome" | "cause" | "reason"> {
  if ("failure" in judged) return { outcome: "failed", cause: judged.failure, reason: judged.reason };
  if (!judged.accepted) return { outcome: "rejected", cause: judged.check, reason: judged.reason };
  return { outcome: "accepted", cause: null, reason: null };
}
