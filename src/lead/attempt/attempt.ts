// One try at a task, from its place in the queue to its verdict.

import { PortholeError } from "../../contract/errors.js";
import type { Attempt, Effects, Fault, Receipt, TaskResult } from "../../contract/result.js";
import { withoutCredentials } from "../../material/credentials.js";
import type { Returned } from "../../material/returned/index.js";
import type { NamedWindow } from "../../material/stage.js";
import { treeBytes } from "../../material/tree.js";
import { hasCredentials } from "../../models/address.js";
import { type BoxSpec, StartError } from "../../sandbox/sandbox.js";
import type { Answer, Verdict } from "../../validator/validate.js";
import { Watch } from "../../watch/watch.js";
import { judge } from "../judge.js";
import { Clock } from "../scheduling/clock.js";
import type { Permit } from "../scheduling/permits.js";
import { TokenBudget } from "../scheduling/token-budget.js";
import { hostsFor, isOfKind, type Runner, type Task } from "../task.js";
import { admit, limitsFor, networkFor } from "./admission.js";
import { anyPromptFor, standardFor } from "./briefing.js";
import type { Channel } from "./channel.js";
import { describeLimit, serveCommand } from "./command.js";
import { type Delivery, deliverWindows, handOver } from "./delivery.js";
import { PATCH_TOO_LARGE, patchOf, saveChanges } from "./files-out.js";
import { openHosts } from "./hosts.js";
import { serveModel } from "./model.js";
import { answerFromSarif } from "./sarif-answer.js";
import type { Given } from "./session.js";
import { Workspace } from "./workspace.js";

const CREDENTIALS_LEFT_OUT = "it may hold credentials, and a host is allowed; --include-credentials keeps it";

export interface Tried {
  attempt: Attempt;
  /** Both are absent if the attempt failed. */
  answer?: Answer;
  verdict?: Verdict;
  effects: Effects;
  /** Lines that the worker could cite, and that were not under /slice as windows. */
  granted: NamedWindow[];
  children: TaskResult[];
}

/** How a container's work ended, before anything is judged. */
interface Worked {
  ending: Answer | Fault;
  effects: Effects;
  returned?: Returned;
}

/** What an attempt holds while its container works. */
interface Means {
  given: Given;
  channel: Channel;
  delivery: Delivery;
  permit: Permit;
  watch: Watch | undefined;
}

/** Undefined if the task is cancelled, or has no tokens left, by its turn. */
export async function attempt(runner: Runner, task: Task): Promise<Tried | undefined> {
  const { context, pool } = runner;
  const { contract } = task.worker;
  const model = contract.kind === "model" ? task.model : null;
  const prefix = contract.kind === "model" ? contract.task : undefined;
  const awaited = task.parentId !== null && task.role === "worker";
  const permit = runner.permits.for({ sliceId: task.sliceId, model, prefix, awaited, signal: task.signal });
  let delivery = contract.workspace ? undefined : deliverWindows(pool, await boxSpecFor(runner, task), task.slice);
  try {
    if (!(await permit.acquire()) || (model && task.tokens.remaining <= 0)) return undefined;
    const started = Date.now();
    delivery ??= await workspaceFor(runner, task);
    const { spec } = delivery;
    const workspace = delivery instanceof Workspace ? delivery : undefined;
    const staged = workspace ? [] : delivery.windows;
    const folder = context.record.openAttempt(task.id);
    folder.writeBriefing(standardFor(task, staged), anyPromptFor(task, context.settings.contextTokens));
    const tokens = new TokenBudget(contract.budget.tokens, task.tokens);
    const given: Given = { id: folder.id, tokens, windows: [...delivery.windows], children: [], served: [] };
    const watch = contract.kind === "command" && contract.watch ? new Watch() : undefined;

    let channel: Channel | undefined;
    let worked: Worked;
    try {
      channel = await delivery.start(folder, (candidate) => {
        const terms = { engine: pool.sandbox.name, accepted: context.settings.acceptUnenforced };
        for (const warning of admit(contract, spec, candidate, terms)) context.warn(warning);
      });
      context.emit({
        type: "attempt-started",
        task_id: task.id,
        attempt_id: folder.id,
        model,
        container: channel.box.id,
      });
      worked = await work(runner, task, { given, channel, delivery, permit, watch });
    } catch (error) {
      if (task.signal.aborted) worked = { ending: cancelled(task.signal), effects: {} };
      else if (error instanceof StartError)
        worked = { ending: { failure: error.kind, reason: error.message }, effects: {} };
      else throw error;
    } finally {
      if (channel) pool.discard(channel);
      permit.release();
    }
    for (const entry of workspace?.leftOut ?? []) context.unread.set(entry.file, entry);

    const { ending, effects, returned } = worked;
    if (returned) await watch?.inspect(returned);
    if (watch && effects.command) effects.watch = watch.finish(effects.connections);
    // What a frozen engine causes looks like the slice's own doing.
    if ("failure" in ending && ending.failure !== "cancelled" && !returned) await pool.sandbox.checkHealth?.();
    const answer = "failure" in ending ? undefined : ending;
    if (answer && workspace && contract.kind === "command" && contract.output)
      given.windows.push(...(await workspace.citedIn(answer.text)));
    const judged = answer ? await judge(runner.runChild, task, { ...given, answer, returned }) : (ending as Fault);
    const verdict = "failure" in judged ? undefined : judged;
    // A command's files are the user's whatever its exit code. A model's are an answer, and must be accepted first.
    const isWanted = task.parentId === null && (contract.kind === "command" || verdict?.accepted);
    if (returned) Object.assign(effects, await saveChanges(returned, isWanted ? context.caller : {}));
    if (!verdict?.accepted) delete effects.patch;

    const receipt: Receipt = {
      window_sha256: delivery.sha256,
      image: spec.image,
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

/** Hands the slice over, serves the worker for as long as its budget lasts, and takes its changes back. */
async function work(runner: Runner, task: Task, { given, channel, delivery, permit, watch }: Means): Promise<Worked> {
  const { context } = runner;
  const { contract } = task.worker;
  const cancel = () => channel.stop(cancelled(task.signal));
  task.signal.addEventListener("abort", cancel, { signal: channel.over });
  if (task.signal.aborted) cancel();
  await handOver(channel, delivery, given.id, contract);

  const hosts = openHosts(context, task, { attemptId: given.id, channel, delivery, watch });
  const clock = startClock(channel, task);
  let worked: Worked;
  try {
    if (contract.kind === "command") {
      const caller = task.parentId === null ? context.caller : {};
      const { ending, command } = await serveCommand(channel, contract, {
        ...caller,
        stdin: task.input === undefined ? (caller.stdin ?? "") : JSON.stringify(task.input),
        onOutput: (stream, data) =>
          context.emit({ type: "output", source: "worker", attempt_id: given.id, stream, data }),
        warn: (message) => context.warn(message),
        watch,
        hosts,
      });
      const isSarif = contract.sarif && "text" in ending;
      worked = { ending: isSarif ? await answerFromSarif(ending, delivery) : ending, effects: { command } };
    } else if (isOfKind(task, "model")) {
      const session = { ...given, ...runner, task, channel, clock, permit };
      worked = { ending: await serveModel(session, delivery.spec.network === "host"), effects: {} };
    } else throw new Error("a contract is a command's or a model's");
  } finally {
    clock.stop();
    channel.remainingMs = () => Infinity;
  }
  if (hosts) worked.effects.connections = hosts.connections;
  if ("failure" in worked.ending && worked.ending.failure === "out-of-memory")
    worked.ending.reason += `, at ${describeLimit("memory", contract.budget)}`;
  if (!(delivery instanceof Workspace) || channel.over.aborted) return worked;

  const { out, patch } = context.caller;
  const isSaved = task.parentId === null && (out !== undefined || patch !== undefined);
  const returned = await delivery.collect(
    channel,
    isSaved || contract.kind === "model" || task.worker.checks.length > 0 || watch !== undefined,
  );
  if ("failure" in returned) return { ...worked, ending: returned };
  if (contract.kind === "command") return { ...worked, returned };
  const own = await patchOf(returned);
  if (own === undefined) return { ...worked, ending: { failure: "output-flood", reason: PATCH_TOO_LARGE } };
  return { ...worked, returned, effects: { ...worked.effects, patch: own } };
}

function startClock(channel: Channel, { worker, hurry }: Pick<Task, "worker" | "hurry">): Clock {
  const { budget } = worker.contract;
  const reason = `the worker ran out of time, at ${describeLimit("time", budget)}`;
  const clock = new Clock(budget.seconds, () => channel.stop({ failure: "timeout", reason }));
  void hurry?.then((seconds) => {
    const reason = `the others went on without this worker, ${seconds} s after the first had finished`;
    clock.shorten(seconds, () => channel.stop({ failure: "straggler", reason }));
  });
  channel.remainingMs = () => clock.remainingMs;
  channel.beat();
  return clock;
}

export async function boxSpecFor({ context, pool }: Runner, { worker }: Task, bytes?: number): Promise<BoxSpec> {
  const { contract } = worker;
  const reach = {
    network: context.settings.network,
    sharesHostNetwork: pool.sandbox.sharesHostNetwork,
    hasCredentials: context.settings.servers.some(hasCredentials),
    usesTls: async () => (await context.endpoints()).usesTls,
  };
  return {
    image: await pool.image(contract.image),
    network: await networkFor(contract, reach),
    limits: limitsFor(contract.budget, bytes),
  };
}

async function workspaceFor(runner: Runner, task: Task): Promise<Workspace> {
  const { context, pool } = runner;
  const { contract } = task.worker;
  const whole = task.tree ?? (task.slice.tree && (await context.job.slicer.tree?.(task.slice.tree)));
  if (!whole) {
    const message = `The worker "${contract.worker}" has a workspace, and its slice is not made of files in one folder.`;
    throw new PortholeError("usage", message, "Slice by all, directory or file, with inputs that share a folder.");
  }
  const { settings } = context;
  const hasWayOut = hostsFor(settings, task).length > 0 && !settings.includeCredentials;
  const tree = hasWayOut ? withoutCredentials(whole, CREDENTIALS_LEFT_OUT) : whole;
  const spec = await boxSpecFor(runner, task, treeBytes(tree));
  const views = contract.kind === "model" ? task.slice.windows : [];
  return new Workspace({ pool, env: settings.env, signal: task.signal }, spec, tree, views);
}

export function cancelled({ reason }: AbortSignal): Fault {
  return { failure: "cancelled", reason: typeof reason === "string" ? reason : "its parent had ended" };
}

function outcomeOf(judged: Verdict | Fault): Pick<Attempt, "outcome" | "cause" | "reason"> {
  if ("failure" in judged) return { outcome: "failed", cause: judged.failure, reason: judged.reason };
  if (!judged.accepted) return { outcome: "rejected", cause: judged.check, reason: judged.reason };
  return { outcome: "accepted", cause: null, reason: null };
}
