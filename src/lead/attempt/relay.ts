import * as z from "zod";
import type { LeadReply, WorkerFrame } from "../../contract/frames.js";
import { parseJson } from "../../contract/json.js";
import { formatAt } from "../../contract/protocol.js";
import { clip } from "../../contract/text.js";
import { charge, refuse, type Session, stopForBudget } from "./session.js";

/** All that is taken from a worker's request. The model, the schema and every option are the lead's own. */
const allowed = z.object({
  model: z.string(),
  messages: z
    .array(z.object({ role: z.enum(["system", "user", "assistant"]), content: z.string() }))
    .min(1)
    .max(200),
});

/** Makes a model call for a worker that has no network. */
export async function relay(session: Session, request: Extract<WorkerFrame, { type: "http" }>): Promise<LeadReply> {
  const { context, task, channel, tokens } = session;
  const { budget } = task.worker.contract;
  if (request.method !== "POST" || request.path !== "/api/chat") {
    return refuse(session, `the relay does not serve ${clip(`${request.method} ${request.path}`, 80)}`);
  }
  const json = parseJson(request.body);
  const body = "value" in json ? allowed.safeParse(json.value).data : undefined;
  if (!body) return refuse(session, "the relay was sent something other than a chat request");
  if (body.model !== task.model) return refuse(session, `the model is ${task.model}, not ${clip(body.model, 80)}`);
  if (session.calls >= budget.steps)
    return stopForBudget(session, `the worker has used its ${budget.steps} model calls`);
  if (tokens.remaining <= 0) return stopForBudget(session, "no tokens are left for another call");

  const endpoints = await context.endpoints();
  const lease = await session.clock.pauseFor(endpoints.lease(task.model, channel.over));
  const unavailable = { status: 503, text: "" };
  if ("fault" in lease) {
    if (!channel.over.aborted) channel.stop({ failure: lease.fault, reason: lease.reason });
    return unavailable;
  }
  session.served.push(lease.endpoint);
  void session.clock.pauseFor(lease.place.turn);
  const call = {
    model: task.model,
    messages: body.messages,
    format: formatAt(session.formats, session.calls + 1, budget.steps),
    context_tokens: context.settings.contextTokens,
    answer_tokens: Math.min(budget.answer_tokens, tokens.remaining),
  };
  const reply = await endpoints.call(lease, call, channel.over);
  if ("fault" in reply) {
    if (!channel.over.aborted) channel.stop({ failure: reply.fault, reason: reply.reason });
    else if (channel.fault?.failure === "timeout") await endpoints.blameForHang(lease);
    return unavailable;
  }
  charge(session, "host", lease.endpoint.name, reply.usage);
  const response = { message: { content: reply.text }, done: true, done_reason: reply.cut_off ? "length" : "stop" };
  return { status: 200, text: JSON.stringify(response) };
}
