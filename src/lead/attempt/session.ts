import type { Formats, LeadReply, Usage } from "../../contract/frames.js";
import type { TaskResult } from "../../contract/result.js";
import type { NamedWindow } from "../../material/stage.js";
import type { Endpoint } from "../../models/endpoint.js";
import type { Run, Task } from "../context.js";
import type { Clock } from "../scheduling/clock.js";
import type { Ledger } from "../scheduling/ledger.js";
import type { Channel } from "./channel.js";

/** One attempt, and what it has been given so far. */
export interface Given {
  readonly id: string;
  readonly run: Run;
  readonly task: Task;
  readonly ledger: Ledger;
  /** The citable lines: those that are mounted, and then those granted on request. */
  readonly windows: NamedWindow[];
  readonly children: TaskResult[];
  /** The servers that its calls went to. */
  readonly served: Endpoint[];
}

/** An attempt while its worker runs: what the lead needs to serve it. */
export interface Session extends Given {
  readonly channel: Channel;
  readonly clock: Clock;
  formats: Formats;
  calls: number;
  /** Waits with the clock stopped and the permit given back, so that a parent cannot starve its children. */
  standAside<T>(wait: () => Promise<T>): Promise<T>;
}

/** Logs a request that the contract does not allow, and tells the worker why. */
export function refuse(session: Session, detail: string): LeadReply {
  session.run.emit({ type: "violation", attempt_id: session.id, detail });
  return { status: 403, text: `Refused: ${detail}.` };
}

export function stopForBudget(session: Session, reason: string): LeadReply {
  session.channel.stop({ failure: "budget-spent", reason });
  return refuse(session, reason);
}

/** Books a model call, and ends an attempt that it took over its budget. */
export function charge(session: Session, source: "host" | "worker", endpoint: string, usage: Usage): void {
  const { run, task, ledger } = session;
  session.calls++;
  ledger.spend(usage.prompt_tokens + usage.output_tokens);
  run.emit({
    type: "model-call",
    source,
    role: task.role,
    model: task.model,
    endpoint,
    attempt_id: session.id,
    ...usage,
  });
  if (ledger.overspent)
    stopForBudget(session, `the worker used ${ledger.spent} tokens, and its budget is ${ledger.limit}`);
}
