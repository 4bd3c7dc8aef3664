import { mounted, type Staging } from "../../material/stage.js";
import type { Lease } from "../../models/endpoint.js";
import type { BoxSpec } from "../../sandbox/sandbox.js";
import type { Answer } from "../../validator/validate.js";
import type { Run, Task } from "../context.js";
import { Clock } from "../scheduling/clock.js";
import { workFor } from "./briefing.js";
import type { Fault } from "./channel.js";
import { converse } from "./converse.js";
import type { Given, Session } from "./session.js";
import type { Turn } from "./turn.js";

const NO_ROUTE = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH|ETIMEDOUT/;

/** Hands the task to a container that has its window, and serves it for as long as its budget lasts. */
export async function supervise(
  given: Given & Pick<Session, "channel">,
  spec: BoxSpec,
  staging: Staging,
  turn: Turn,
): Promise<Answer | Fault> {
  const { run, task, channel } = given;
  const { budget, command } = task.worker.contract;
  let lease: Lease | undefined;
  if (spec.network === "host" && !command) {
    lease = await (await run.endpoints()).lease(task.model);
    if (!lease) return { failure: "model-unreachable", reason: `no endpoint that has ${task.model} answers` };
    const { endpoint } = lease;
    given.served.push(endpoint);
    lease.lost.onabort = () =>
      channel.stop({ failure: "endpoint-lost", reason: `${endpoint.name}: ${endpoint.problem}` });
  }

  const clock = new Clock(budget.seconds, () => {
    channel.stop({ failure: "timeout", reason: `the worker ran out of time after ${Math.ceil(budget.seconds)} s` });
  });
  void task.hurry?.then((seconds) => {
    const reason = `the others went on without this worker, ${seconds} s after the first had finished`;
    clock.shorten(seconds, () => channel.stop({ failure: "straggler", reason }));
  });
  if (lease) {
    void clock.pauseFor(lease.turn);
    lease.onOvertaken = () => clock.restart();
  }
  const cancel = () => channel.stop(cancelled(task));
  task.signal.addEventListener("abort", cancel);
  if (task.signal.aborted) cancel();

  const { work, formats } = workFor(task, run.settings, staging, lease?.endpoint.url ?? null);
  channel.remainingMs = () => clock.remainingMs;
  channel.beat();
  channel.send({ type: "task", attempt_id: given.id, files: staging.windows.map(mounted), work });
  const standAside = <T>(wait: () => Promise<T>) => clock.pauseFor(turn.standAside(wait));
  const onLastWord = () => {
    lease?.release();
    turn.end();
  };
  try {
    const session = { ...given, clock, formats, calls: 0, standAside };
    const ending = await converse(session, { sha256: staging.sha256, lease, onLastWord });
    return lease ? await crossCheck(run, task, lease, ending) : ending;
  } finally {
    task.signal.removeEventListener("abort", cancel);
    clock.stop();
    lease?.release();
  }
}

/** A worker that calls Ollama itself only says that a call failed. The lead looks for itself. */
async function crossCheck(run: Run, task: Task, lease: Lease, ending: Answer | Fault): Promise<Answer | Fault> {
  if (!("failure" in ending)) {
    lease.endpoint.strikes = 0;
    return ending;
  }
  const endpoints = await run.endpoints();
  if (ending.failure === "timeout") await endpoints.blameForHang(lease, task.model);
  if (ending.failure !== "model-error" && ending.failure !== "model-unreachable") return ending;
  const { fault, reason } = await endpoints.blame(lease, task.model, { fault: ending.failure, reason: ending.reason });
  // The host reaches what the container could not, so the host network does not lead to Ollama here.
  if (NO_ROUTE.test(reason) && !lease.endpoint.problem && run.settings.network === "auto") {
    run.settings.network = "relay";
    run.warn("A worker could not reach Ollama over the host network, so calls now go through the relay.");
  }
  return { failure: fault, reason };
}

export function cancelled({ signal }: Task): Fault {
  return { failure: "cancelled", reason: typeof signal.reason === "string" ? signal.reason : "its parent had ended" };
}
