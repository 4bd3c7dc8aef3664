import type { ModelContract } from "../../contract/contract.js";
import type { Formats, LeadReply, Usage } from "../../contract/frames.js";
import type { TaskResult } from "../../contract/result.js";
import type { NamedWindow } from "../../material/stage.js";
import type { Endpoint } from "../../models/endpoint.js";
import type { Channel } from "../../workspace/channel.js";
import type { Clock } from "../scheduling/clock.js";
import type { Permit } from "../scheduling/permits.js";
import type { TokenBudget } from "../scheduling/token-budget.js";
import type { Runner, Task } from "../task.js";

/** What one attempt has been given so far. */
export interface AttemptState {
  readonly id: string;
  readonly permit: Permit;
  readonly tokens: TokenBudget;
  /** The citable lines: those that it started with, and then those granted on request. */
  readonly windows: NamedWindow[];
  readonly children: TaskResult[];
  /** The servers that its calls went to. */
  readonly served: Endpoint[];
}

/** A model's attempt while its worker runs: what the lead needs to serve it. */
export interface Session extends AttemptState, Pick<Runner, "context" | "inputs" | "runChild"> {
  readonly task: Task<ModelContract>;
  readonly channel: Channel;
  readonly clock: Clock;
  formats: Formats;
  calls: number;
}

/** Logs a request that the contract does not allow, and tells the worker why. */
export function refuse(session: Session, detail: string): LeadReply {
  session.context.emit({ type: "violation", attempt_id: session.id, detail });
  return { status: 403, text: `Refused: ${detail}.` };
}

export function stopForBudget(session: Session, reason: string): LeadReply {
  session.channel.stop({ failure: "budget-spent", reason });
  return refuse(session, reason);
}

/** Books a model call, and ends an attempt that it took over its budget. */
export function charge(session: Session, source: "host" | "worker", endpoint: string, usage: Usage): void {
  const { context, task, tokens } = session;
  session.calls++;
  tokens.spend(usage.prompt_tokens + usage.output_tokens);
  context.emit({
    type: "model-call",
    source,
    role: task.role,
    model: task.model,
    endpoint,
    attempt_id: session.id,
    ...usage,
  });
  if (tokens.overspent)
    stopForBudget(session, `the worker used ${tokens.spent} tokens, and its budget is ${tokens.limit}`);
}
