import * as z from "zod";
import type { LeadReply } from "../../contract/frames.js";
import { clip, plural } from "../../contract/text.js";
import { modelFor } from "../../models/roles.js";
import { NAMED_OUTPUTS, outputFromZod } from "../../validator/output.js";
import { modelHelper } from "../job.js";
import { TokenBudget } from "../scheduling/token-budget.js";
import type { Task } from "../task.js";
import { refuse, type Session } from "./session.js";

const errand = z.object({
  path: z.string().max(500),
  task: z.string().min(1).max(2000),
  tools: z.array(z.string().max(50)).max(10).optional(),
  model: z.string().max(200).optional(),
});

type Child = Pick<Task, "worker" | "slice" | "model" | "tokens" | "signal">;

const request = z.object({ tasks: z.array(errand).min(1) });

/** Serves the `delegate` tool. Children are sibling containers that the lead starts, and end when their parent does. */
export async function delegate(session: Session, action: unknown): Promise<LeadReply> {
  const { context, task, children } = session;
  const errands = request.safeParse(action).data?.tasks;
  if (!errands) return refuse(session, "delegate needs tasks, each with a path and a task");
  const allowed = task.worker.contract.delegation.children;
  if (children.length + errands.length > allowed) return refuse(session, `at most ${allowed} children may be started`);

  // The parent keeps one share, for its own answer.
  const tokens = Math.floor(session.tokens.remaining / (errands.length + 1));
  const offspring: Child[] = [];
  for (const wanted of errands) {
    const child = childFor(session, wanted, tokens);
    if (typeof child === "string") return refuse(session, child);
    offspring.push(child);
  }

  context.emit({ type: "granted", attempt_id: session.id, tool: "delegate", detail: plural(errands.length, "task") });
  const results = await session.clock.pauseFor(
    session.permit.releaseFor(() => Promise.all(offspring.map((child) => session.runChild(task, child)))),
  );
  children.push(...results);
  for (const { task_id, accepted } of task.signal.aborted ? [] : results) {
    if (!accepted) context.warn(`${task.id} had to do without ${task_id}, which has no accepted result.`);
  }
  const reports = results.map(({ accepted, result, reason }, index) => {
    return `${errands[index]?.path}: ${accepted ? JSON.stringify(result) : `no result (${reason})`}`;
  });
  return { status: 200, text: reports.join("\n") };
}

/** A child with at most its parent's files, tools, model and remaining budget, or what it asked for beyond those. */
function childFor(session: Session, wanted: z.infer<typeof errand>, tokens: number): Child | string {
  const { context, task, clock } = session;
  const parent = task.worker.contract;
  const path = wanted.path.replace(/^(\/slice|\.)(\/|$)|\/$/g, "");
  const within = session.windows.filter(({ name }) => path === "" || `${name}/`.startsWith(`${path}/`));
  if (within.length === 0) return `${JSON.stringify(clip(wanted.path, 200))} is not among the parent's files`;

  const depth = parent.delegation.depth - 1;
  const offered = parent.tools.filter((tool) => tool !== "delegate" || depth > 0);
  const beyond = wanted.tools?.find((tool) => !offered.some((granted) => granted === tool));
  if (beyond !== undefined) return `a child may not have the tool ${JSON.stringify(beyond)}`;
  const tools = offered.filter((tool) => (wanted.tools ?? ["read", "search"]).includes(tool));

  const { models } = context;
  const cheapest = task.model === models.lead ? models.worker : task.model;
  const model = wanted.model ? modelFor(models, wanted.model) : cheapest;
  if (model !== cheapest && model !== task.model) return `a child may not use the model ${model}`;

  const budget = { ...parent.budget, tokens, seconds: clock.remainingMs / 1000 };
  const contract = {
    worker: "child",
    task: wanted.task,
    model,
    tools,
    budget,
    delegation: { ...parent.delegation, depth },
  };
  return {
    worker: modelHelper(task.worker, contract, outputFromZod(NAMED_OUTPUTS.answer)),
    slice: { windows: within },
    model,
    tokens: new TokenBudget(tokens, session.tokens),
    signal: session.channel.over,
  };
}
