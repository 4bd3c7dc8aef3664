// One try at a task, from its place in the queue to its line in the record.
import type { CommandContract, ModelContract } from "../../contract/contract.js";
import type { Attempt, Effects, Fault, Receipt, TaskResult } from "../../contract/result.js";
import type { Returned } from "../../material/returned/index.js";
import type { NamedWindow } from "../../material/stage.js";
import type { AttemptFolder } from "../../runs/attempt-folder.js";
import { StartError } from "../../sandbox/sandbox.js";
import type { Answer, Verdict } from "../../validator/validate.js";
import { Watch } from "../../watch/watch.js";
import { judge } from "../judge.js";
import { Clock } from "../scheduling/clock.js";
import type { Claimant, Permit } from "../scheduling/permits.js";
import { TokenBudget } from "../scheduling/token-budget.js";
import { isOfKind, type Runner, type Task } from "../task.js";
import { admit } from "./admission.js";
import { anyPromptFor, standardFor } from "./briefing.js";
import type { Channel } from "./channel.js";
import { describeLimit, serveCommand } from "./command.js";
import { type Delivery, deliverWindows, handOver } from "./delivery.js";
import { PATCH_TOO_LARGE, patchOf, saveChanges } from "./files-out.js";
import { openHosts } from "./hosts.js";
import { serveModel } from "./model.js";
import { boxSpecFor, workspaceFor } from "./placement.js";
import { answerFromSarif } from "./sarif-answer.js";
import type { Given } from "./session.js";
import { Workspace } from "./workspace.js";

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

/** What an attempt holds while its container works. */
interface Means {
  given: Given;
  channel: Channel;
  delivery: Delivery;
  permit: Permit;
}

/** How a container's work ended, before anything is judged. */
interface Worked {
  ending: Answer | Fault;
  effects?: Effects;
  /** The changes in its workspace. */
  returned?: Returned;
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
      const terms = { engine: pool.sandbox.name, accepted: context.settings.acceptUnenforced };
      for (const warning of admit(contract, delivery.spec, candidate, terms)) context.warn(warning);
    });
  } catch (error) {
    if (task.signal.aborted) return { ending: cancelled(task.signal) };
    if (!(error instanceof StartError)) throw error;
    await pool.sandbox.checkHealth?.();
    return { ending: { failure: error.kind, reason: error.message } };
  }

  const cancel = () => channel.stop(cancelled(task.signal));
  task.signal.addEventListener("abort", cancel);
  try {
    if (task.signal.aborted) cancel();
    const { model } = claimantFor(task);
    context.emit({ type: "attempt-started", task_id: task.id, attempt_id: given.id, model, container: channel.box.id });
    await handOver(channel, delivery, given.id, contract);
    const means = { given, channel, delivery, permit };
    const worked = isOfKind(task, "model")
      ? await workAsModel(runner, task, means)
      : await workAsCommand(runner, task as Task<CommandContract>, means);

    const fault = "failure" in worked.ending ? worked.ending : undefined;
    if (fault?.failure === "out-of-memory") fault.reason += `, at ${describeLimit("memory", contract.budget)}`;
    // What a frozen engine causes looks like the slice's own doing.
    if (fault && !task.signal.aborted && !worked.returned) await pool.sandbox.checkHealth?.();
    return { ...worked, channel };
  } finally {
    task.signal.removeEventListener("abort", cancel);
    pool.discard(channel);
  }
}

async function workAsCommand(
  { context }: Pick<Runner, "context">,
  task: Task<CommandContract>,
  means: Means,
): Promise<Worked> {
  const { given, channel, delivery } = means;
  const { contract, checks } = task.worker;
  const caller = task.parentId === null ? context.caller : {};
  const watch = contract.watch ? new Watch() : undefined;
  const hosts = openHosts(context, task, { attemptId: given.id, channel, delivery, watch });
  const { ending: printed, command } = await onTheClock(channel, task, () =>
    serveCommand(channel, contract, {
      ...caller,
      stdin: task.input === undefined ? (caller.stdin ?? "") : JSON.stringify(task.input),
      onOutput: (stream, data) =>
        context.emit({ type: "output", source: "worker", attempt_id: given.id, stream, data }),
      warn: (message) => context.warn(message),
      watch,
      hosts,
    }),
  );

  const needsBytes = (caller.out ?? caller.patch ?? watch ?? checks[0]) !== undefined;
  const { fault: lost, returned } = await takeChanges(means, needsBytes);
  // A list of changes that is too long to take is no fault of a command whose files nobody wants.
  const fault = lost?.failure === "output-flood" && !needsBytes ? undefined : lost;
  if (lost && !fault) context.warn(`"${contract.worker}" has no list of changes, since ${lost.reason}.`);
  if (returned) await watch?.inspect(returned);
  const { connections } = hosts ?? {};
  const effects = { command, ...(hosts && { connections }), ...(watch && { watch: watch.finish(connections) }) };

  const ending = fault ?? (contract.sarif && "text" in printed ? await answerFromSarif(printed, delivery) : printed);
  if ("text" in ending && contract.output && delivery instanceof Workspace)
    given.windows.push(...(await delivery.citedIn(ending.text)));
  return { ending, effects, returned };
}

async function workAsModel(runner: Runner, task: Task<ModelContract>, means: Means): Promise<Worked> {
  const { given, channel, delivery, permit } = means;
  const hosts = openHosts(runner.context, task, { attemptId: given.id, channel, delivery });
  const ending = await onTheClock(channel, task, (clock) =>
    serveModel({ ...given, ...runner, task, channel, clock, permit }, delivery.spec.network === "host"),
  );

  const effects = hosts ? { connections: hosts.connections } : {};
  const { fault, returned } = await takeChanges(means, true);
  if (!returned) return { ending: fault ?? ending, effects };
  const patch = await patchOf(returned);
  if (patch === undefined) return { ending: { failure: "output-flood", reason: PATCH_TOO_LARGE }, effects };
  return { ending, effects: { ...effects, patch }, returned };
}

/** Stops the worker when its time is up. Copying files in and out does not count. */
async function onTheClock<T>(
  channel: Channel,
  { worker, hurry }: Pick<Task, "worker" | "hurry">,
  work: (clock: Clock) => Promise<T>,
): Promise<T> {
  const { budget } = worker.contract;
  const reason = `the worker ran out of time, at ${describeLimit("time", budget)}`;
  const clock = new Clock(budget.seconds, () => channel.stop({ failure: "timeout", reason }));
  void hurry?.then((seconds) => {
    const reason = `the others went on without this worker, ${seconds} s after the first had finished`;
    clock.shorten(seconds, () => channel.stop({ failure: "straggler", reason }));
  });
  channel.remainingMs = () => clock.remainingMs;
  channel.beat();
  try {
    return await work(clock);
  } finally {
    clock.stop();
    channel.remainingMs = () => Infinity;
  }
}

/** Gives neither for a slice of windows, or a container that has ended. */
async function takeChanges(
  { delivery, channel }: Means,
  withBytes: boolean,
): Promise<{ returned?: Returned; fault?: Fault }> {
  if (!(delivery instanceof Workspace) || channel.over.aborted) return {};
  const taken = await delivery.collect(channel, withBytes);
  return "failure" in taken ? { fault: taken } : { returned: taken };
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
