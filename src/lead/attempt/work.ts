// A started container at work: it is served on the clock, and then gives back what changed in its workspace.
import type { CommandContract, ModelContract } from "../../contract/contract.js";
import type { Effects, Fault } from "../../contract/result.js";
import type { Returned } from "../../material/returned/index.js";
import type { Answer } from "../../validator/validate.js";
import { Watch } from "../../watch/watch.js";
import type { Channel } from "../../workspace/channel.js";
import { PATCH_TOO_LARGE, patchOf } from "../../workspace/files-out.js";
import { openHosts } from "../../workspace/hosts.js";
import { Workspace } from "../../workspace/workspace.js";
import { Clock } from "../scheduling/clock.js";
import type { Permit } from "../scheduling/permits.js";
import { isOfKind, type Runner, type Task } from "../task.js";
import { describeLimit, serveCommand } from "./command.js";
import type { Delivery } from "./delivery.js";
import { serveModel } from "./model.js";
import { answerFromSarif } from "./sarif-answer.js";
import type { Given } from "./session.js";

/** What an attempt holds while its container works. */
export interface Means {
  given: Given;
  channel: Channel;
  delivery: Delivery;
  permit: Permit;
}

/** How a container's work ended, before anything is judged. */
export interface Worked {
  ending: Answer | Fault;
  effects?: Effects;
  /** The changes in its workspace. */
  returned?: Returned;
}

export function work(runner: Runner, task: Task, means: Means): Promise<Worked> {
  return isOfKind(task, "model")
    ? workAsModel(runner, task, means)
    : workAsCommand(runner, task as Task<CommandContract>, means);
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
  serve: (clock: Clock) => Promise<T>,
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
    return await serve(clock);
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
