// What a command's attempt and a model's have in common: the clock, and the taking of changes at the end.
import type { Effects, Fault } from "../../contract/result.js";
import type { Returned } from "../../material/returned/index.js";
import type { Answer } from "../../validator/validate.js";
import { describeLimit } from "../../workspace/limits.js";
import { faultOf } from "../../workspace/lost.js";
import type { Sandbox } from "../../workspace/sandbox.js";
import { windUp } from "../../workspace/wind-up.js";
import { ChangesRefused } from "../../workspace/workspace.js";
import { Clock } from "../scheduling/clock.js";
import type { Task } from "../task.js";

/** How long a container outlasts a silent lead while its changes are taken. */
const WIND_UP_MS = 60_000;

/** How a container's work ended, before anything is judged. */
export interface WorkOutcome {
  ending: Answer | Fault;
  effects?: Effects;
  /** The changes in its workspace. */
  returned?: Returned;
}

/** Calls `onTimeout` when the worker's time is up. Copying files in and out does not count. */
export async function onTheClock<T>(
  { channel }: Sandbox,
  { worker, hurry }: Pick<Task, "worker" | "hurry">,
  onTimeout: (fault: Fault) => void,
  serve: (clock: Clock) => Promise<T>,
): Promise<T> {
  const { budget } = worker.contract;
  const reason = `the worker ran out of time, at ${describeLimit("time", budget)}`;
  const clock = new Clock(budget.seconds, () => onTimeout({ failure: "timeout", reason }));
  void hurry?.then((seconds) => {
    const reason = `the others went on without this worker, ${seconds} s after the first had finished`;
    clock.shorten(seconds, () => channel.stop({ failure: "straggler", reason }));
  });
  channel.keepAliveFor(() => clock.remainingMs);
  try {
    return await serve(clock);
  } finally {
    clock.stop();
    channel.keepAliveFor(() => WIND_UP_MS);
  }
}

/** Gives neither for a slice of windows, or a container that has ended. */
export async function takeChanges(box: Sandbox, withBytes: boolean): Promise<{ returned?: Returned; fault?: Fault }> {
  try {
    return box.over.aborted ? {} : { returned: await windUp(box, withBytes) };
  } catch (error) {
    if (!(error instanceof ChangesRefused)) return { fault: faultOf(error) };
    return { fault: { failure: "output-flood", reason: `its changes were refused: ${error.why}` } };
  }
}
