import type { JsonSchema } from "../contract/contract.js";
import type { Message } from "../contract/frames.js";
import { parseJson } from "../contract/json.js";
import type { Desk } from "./desk.js";

const TRIES = 2;
const CALL_MS = 30 * 60_000;

export type Judged<T> = { value: T } | { problem: string };

interface Question<T> {
  role: "lead" | "synthesis";
  system: string;
  user: string;
  format: JsonSchema;
  answerTokens: number;
  accept(value: unknown): Judged<T>;
}

/** A model call that the lead makes itself. An unusable answer gets one more try, with the reason. */
export async function consult<T>(desk: Desk, question: Question<T>): Promise<Judged<T>> {
  const { role, format } = question;
  const model = desk.settings.models[role];
  const endpoints = await desk.endpoints();
  const key = desk.cache.key([question.system, question.user, format, model, endpoints.digest(model)]);
  const known = question.accept(desk.cache.get(key));
  if ("value" in known) return known;

  let problem = "";
  let feedback = "";
  for (let tries = 0; tries < TRIES && !desk.signal.aborted; ) {
    if (desk.ledger.remaining <= 0) return { problem: "the token budget was spent" };
    const lease = await endpoints.lease(model);
    if (!lease) return { problem: `no endpoint that has ${model} answers` };
    const messages: Message[] = [
      { role: "system", content: question.system },
      { role: "user", content: question.user + feedback },
    ];
    const call = {
      model,
      messages,
      format,
      context_tokens: desk.settings.contextTokens,
      answer_tokens: question.answerTokens,
    };
    // Node can collect a timeout signal that only AbortSignal.any holds.
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), CALL_MS);
    const reply = await endpoints.call(lease, call, AbortSignal.any([desk.signal, late.signal]));
    clearTimeout(timer);
    if (late.signal.aborted) await endpoints.blameForHang(lease, model);
    if (!("fault" in reply) || reply.fault !== "endpoint-lost") tries++;
    if ("fault" in reply) {
      problem = reply.reason;
      continue;
    }
    desk.ledger.spend(reply.usage.prompt_tokens + reply.usage.output_tokens);
    desk.emit({
      type: "model-call",
      source: "host",
      role,
      model,
      endpoint: lease.endpoint.name,
      attempt_id: null,
      ...reply.usage,
    });

    const json = parseJson(reply.text);
    const judged = "value" in json ? question.accept(json.value) : { problem: `the answer ${json.problem}` };
    if ("value" in judged) {
      if ("value" in json) desk.cache.set(key, json.value);
      return judged;
    }
    problem = judged.problem;
    feedback = `\n\nAn earlier answer was not accepted: ${problem}.`;
  }
  return { problem: desk.signal.aborted ? String(desk.signal.reason) : problem };
}
