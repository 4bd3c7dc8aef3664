import type { Attempt, Receipt, TaskResult } from "../../contract/result.js";
import { type NamedWindow, stage } from "../../material/stage.js";
import { StartError } from "../../sandbox/sandbox.js";
import type { Answer, Verdict } from "../../validator/validate.js";
import type { Run, Task } from "../context.js";
import { judge } from "../judge.js";
import { Ledger } from "../scheduling/ledger.js";
import { admit, boxSpecFor } from "./admission.js";
import { promptFor, standardFor } from "./briefing.js";
import type { Channel, Fault } from "./channel.js";
import type { Given } from "./session.js";
import { cancelled, supervise } from "./supervise.js";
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
    const given: Given = { id: folder.id, run, task, ledger, windows: [...staging.windows], children: [], served: [] };
    folder.writeBriefing(standardFor(task, staging.windows), promptFor(task, run.settings), staging.files);

    let ending: Answer | Fault;
    try {
      channel = await booking.take(staging.files, (candidate) => admit(run, contract, spec, candidate));
      run.emit({ type: "attempt-started", task_id: task.id, attempt_id: folder.id, model, container: channel.box.id });
      ending = await supervise({ ...given, channel }, spec, staging, turn);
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
      model_digest: model && (given.served.at(-1)?.model(model)?.digest ?? (await run.endpoints()).digest(model)),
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

function outcomeOf(
  ending: Answer | Fault,
  verdict: Verdict | undefined,
): Pick<Attempt, "outcome" | "cause" | "reason"> {
  if ("failure" in ending) return { outcome: "failed", cause: ending.failure, reason: ending.reason };
  if (verdict?.accepted === false) return { outcome: "rejected", cause: verdict.check, reason: verdict.reason };
  return { outcome: "accepted", cause: null, reason: null };
}
