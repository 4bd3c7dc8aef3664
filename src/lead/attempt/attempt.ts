import { StartError } from "../../backend/backend.js";
import type { Attempt, Effects, Fault, Receipt, TaskResult } from "../../contract/result.js";
import type { NamedWindow } from "../../material/stage.js";
import type { AttemptFolder } from "../../runs/attempt-folder.js";
import type { Answer, Verdict } from "../../validator/validate.js";
import { admit } from "../../workspace/admission.js";
import type { Channel } from "../../workspace/channel.js";
import { saveChanges } from "../../workspace/files-out.js";
import { Workspace } from "../../workspace/workspace.js";
import { judge } from "../judge.js";
import type { Claimant } from "../scheduling/permits.js";
import { TokenBudget } from "../scheduling/token-budget.js";
import type { Runner, Task } from "../task.js";
import { anyPromptFor, standardFor } from "./briefing.js";
import { describeLimit } from "./command.js";
import { deliverWindows, handOver } from "./delivery.js";
import { boxSpecFor, workspaceFor } from "./placement.js";
import type { Given } from "./session.js";
import { type Means, type Worked, work } from "./work.js";

export interface Tried {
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
export async function attempt(runner: Runner, task: Task): Promise<Tried | undefined> {
  const { context, pool } = runner;
  const { contract } = task.worker;
  const claimant = claimantFor(task);
  const { model } = claimant;
  const permit = runner.permits.for(claimant);
  // A container for windows starts while the attempt waits its turn. One for a workspace has limits that follow from its tree.
  let delivery = contract.workspace ? undefined : deliverWindows(pool, await boxSpecFor(runner, task), task.slice);
  try {
    if (!(await permit.acquire()) || (model && task.tokens.remaining <= 0)) return undefined;
    const started = Date.now();
    delivery ??= await workspaceFor(runner, task);

    const staged = contract.workspace ? [] : delivery.windows;
    const folder = context.record.openAttempt(task.id);
    folder.writeBriefing(standardFor(task, staged), anyPromptFor(task, context.settings.contextTokens));
    const tokens = new TokenBudget(contract.budget.tokens, task.tokens);
    const given: Given = { id: folder.id, tokens, windows: [...delivery.windows], children: [], served: [] };

    const {
      channel,
      ending,
      effects = {},
      returned,
    } = await inContainer(runner, task, folder, { given, delivery, permit });
    permit.release();
    if (delivery instanceof Workspace) for (const entry of delivery.leftOut) context.unread.set(entry.file, entry);

    const answer = "failure" in ending ? undefined : ending;
    const judged =
      "failure" in ending ? ending : await judge(runner.runChild, task, { ...given, answer: ending, returned });
    const verdict = "failure" in judged ? undefined : judged;

    // A command's files are the user's whatever its exit code. A model's are an answer, and must be accepted first.
    const isWanted = task.parentId === null && (contract.kind === "command" || verdict?.accepted);
    if (returned) Object.assign(effects, await saveChanges(returned, isWanted ? context.caller : {}));
    if (!verdict?.accepted) delete effects.patch;

    const receipt: Receipt = {
      window_sha256: delivery.sha256,
      image: delivery.spec.image,
      model_digest: model && (given.served.at(-1)?.model(model)?.digest ?? (await context.endpoints()).digest(model)),
      sandbox: channel ? { applied: channel.box.settings, inside: channel.confinement } : null,
    };
    const ms = Date.now() - started;
    const attempt = { attempt_id: folder.id, model, ...outcomeOf(judged), tokens: tokens.spent, ms, receipt };
    const granted = given.windows.slice(staged.length);
    const outcome = { attempt, answer, granted, ...effects };
    const files = folder.writeOutcome(outcome, channel?.stdout.bytes(), channel?.stderr.bytes());
    context.emit({ type: "attempt-ended", task_id: task.id, attempt, files });
    return { attempt, answer, verdict, effects, granted, children: given.children };
  } finally {
    permit.release();
    await delivery?.close();
  }
}

/** Starts a container, checks it, gives it its slice, has it work, and discards it. `channel` is absent if none started. */
async function inContainer(
  runner: Runner,
  task: Task,
  folder: AttemptFolder,
  { given, delivery, permit }: Omit<Means, "channel">,
): Promise<Worked & { channel?: Channel }> {
  const { context, pool } = runner;
  const { contract } = task.worker;
  let channel: Channel;
  try {
    channel = await delivery.start(folder, (candidate) => {
      const terms = { engine: pool.backend.name, accepted: context.settings.acceptUnenforced };
      for (const warning of admit(contract, delivery.spec, candidate, terms)) context.warn(warning);
    });
  } catch (error) {
    if (task.signal.aborted) return { ending: cancelled(task.signal) };
    if (!(error instanceof StartError)) throw error;
    await pool.backend.checkHealth?.();
    return { ending: { failure: error.kind, reason: error.message } };
  }

  const cancel = () => channel.stop(cancelled(task.signal));
  task.signal.addEventListener("abort", cancel);
  try {
    if (task.signal.aborted) cancel();
    const { model } = claimantFor(task);
    context.emit({ type: "attempt-started", task_id: task.id, attempt_id: given.id, model, container: channel.box.id });
    await handOver(channel, delivery, given.id, contract);
    const worked = await work(runner, task, { given, channel, delivery, permit });

    const fault = "failure" in worked.ending ? worked.ending : undefined;
    if (fault?.failure === "out-of-memory") fault.reason += `, at ${describeLimit("memory", contract.budget)}`;
    // What a frozen engine causes looks like the slice's own doing.
    if (fault && !task.signal.aborted && !worked.returned) await pool.backend.checkHealth?.();
    return { ...worked, channel };
  } finally {
    task.signal.removeEventListener("abort", cancel);
    pool.discard(channel);
  }
}

function claimantFor({ sliceId, model, parentId, role, signal, worker: { contract } }: Task): Claimant {
  const use = contract.kind === "model" ? { model, prefix: contract.task } : { model: null, prefix: undefined };
  return { sliceId, ...use, awaited: parentId !== null && role === "worker", signal };
}

export function cancelled({ reason }: AbortSignal): Fault {
  return { failure: "cancelled", reason: typeof reason === "string" ? reason : "its parent had ended" };
}

function outcomeOf(judged: Verdict | Fault): Pick<Attempt, "outcome" | "cause" | "reason"> {
  if ("failure" in judged) return { outcome: "failed", cause: judged.failure, reason: judged.reason };
  if (!judged.accepted) return { outcome: "rejected", cause: judged.check, reason: judged.reason };
  return { outcome: "accepted", cause: null, reason: null };
}
