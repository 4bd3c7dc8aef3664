import type { Attempt, Receipt, TaskResult } from "../../contract/result.js";
import type { Lease } from "../../models/endpoint.js";
import { type BoxSpec, StartError } from "../../sandbox/sandbox.js";
import { mounted, type NamedWindow, type Staging, stage } from "../../slicing/stage.js";
import type { Answer, Verdict } from "../../validator/validate.js";
import type { Run, Task } from "../context.js";
import { judge } from "../judge.js";
import { Clock } from "../scheduling/clock.js";
import { Ledger } from "../scheduling/ledger.js";
import { admit, boxSpecFor } from "./admission.js";
import { promptFor, standardFor, workFor } from "./briefing.js";
import type { Channel, Fault } from "./channel.js";
import { converse } from "./converse.js";
import type { Session } from "./session.js";
import { Turn } from "./turn.js";

export interface Tried {
  attempt: Attempt;
  /** Both are absent if the attempt failed. */
  answer?: Answer;
  verdict?: Verdict;
  /** Lines that the worker was given on request. */
  granted: NamedWindow[];
  children: TaskResult[];
}

/** One try at a task, in one fresh container. Undefined if the task is cancelled, or has no tokens left, by its turn. */
export async function attempt(run: Run, task: Task): Promise<Tried | undefined> {
  const { contract } = task.worker;
  const model = contract.command ? null : task.model;
  const spec = await boxSpecFor(run, contract);
  const booking = run.pool.book(spec);
  const turn = new Turn(run.permits, task);
  let channel: Channel | undefined;
  try {
    if (!(await turn.wait()) || (model && task.ledger.remaining <= 0)) return undefined;
    const started = Date.now();
    const staging = stage(task.slice.windows);
    const ledger = new Ledger(contract.budget.tokens, task.ledger);
    const folder = run.record.openAttempt(task.id);
    const given = { id: folder.id, run, task, ledger, windows: [...staging.windows], children: [] as TaskResult[] };
    folder.writeBriefing(standardFor(task, staging.windows), promptFor(task, run.settings), staging.files);

    let ending: Answer | Fault;
    try {
      channel = await booking.take(staging.files, (candidate) => admit(run, contract, spec, candidate));
      run.emit({ type: "attempt-started", task_id: task.id, attempt_id: folder.id, model, container: channel.box.id });
      ending = await work({ ...given, channel }, spec, staging, turn);
      run.pool.discard(channel);
    } catch (error) {
      if (!(error instanceof StartError) && !task.signal.aborted) throw error;
      ending =
        error instanceof StartError && !task.signal.aborted
          ? { failure: error.kind, reason: error.message }
          : cancelled(task);
    }
    turn.end();

    const answer = "failure" in ending ? undefined : ending;
    const verdict = answer && (await judge(run, task, answer, given.windows, given.children));
    const receipt: Receipt = {
      window_sha256: staging.sha256,
      image: spec.image,
      model_digest: model && (await run.endpoints()).digest(model),
      sandbox: channel ? { applied: channel.box.settings, inside: channel.confinement } : null,
    };
    const outcome = outcomeOf(ending, verdict);
    const attempt = {
      attempt_id: folder.id,
      model,
      ...outcome,
      tokens: ledger.spent,
      ms: Date.now() - started,
      receipt,
    };
    const granted = given.windows.slice(staging.windows.length);
    const files = folder.writeOutcome({ attempt, answer, granted }, channel?.stdout.bytes(), channel?.stderr.bytes());
    run.emit({ type: "attempt-ended", task_id: task.id, attempt, files });
    return { attempt, answer, verdict, granted, children: given.children };
  } finally {
    booking.cancel();
    turn.end();
  }
}

/** Hands the task to a container that has its window, and serves it for as long as its budget lasts. */
async function work(
  given: Omit<Session, "clock" | "formats" | "calls" | "standAside">,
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
  if (lease) void clock.pauseFor(lease.turn);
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
  if (!("failure" in ending)) lease.endpoint.strikes = 0;
  if (!("failure" in ending) || (ending.failure !== "model-error" && ending.failure !== "model-unreachable"))
    return ending;
  const { fault, reason } = await (await run.endpoints()).blame(lease, task.model, {
    ...ending,
    fault: ending.failure,
  });
  // The host reaches what the container could not, so the host network does not lead to Ollama here.
  if (fault === "model-unreachable" && !lease.endpoint.problem && run.settings.network === "auto") {
    run.settings.network = "relay";
    run.warn("A worker could not reach Ollama over the host network, so calls now go through the relay.");
  }
  return { failure: fault, reason };
}

function outcomeOf(
  ending: Answer | Fault,
  verdict: Verdict | undefined,
): Pick<Attempt, "outcome" | "cause" | "reason"> {
  if ("failure" in ending) return { outcome: "failed", cause: ending.failure, reason: ending.reason };
  if (verdict?.accepted === false) return { outcome: "rejected", cause: verdict.check, reason: verdict.reason };
  return { outcome: "accepted", cause: null, reason: null };
}

export function cancelled({ signal }: Task): Fault {
  return { failure: "cancelled", reason: typeof signal.reason === "string" ? signal.reason : "its parent had ended" };
}
