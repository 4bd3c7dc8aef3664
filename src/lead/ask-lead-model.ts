import type { JsonSchema } from "../contract/contract.js";
import type { Message } from "../contract/frames.js";
import { parseJson } from "../contract/json.js";
import type { RunContext } from "./context.js";
import { pause, RecoveryPolicy, type Rule } from "./recovery-policy.js";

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
export async function askLeadModel<T>(context: RunContext, question: Question<T>): Promise<Judged<T>> {
  const { role, format } = question;
  const model = context.models[role];
  const endpoints = await context.endpoints();
  const weights = endpoints.weights(model);
  const key = context.cache.key([question.system, question.user, format, model, weights]);
  const known = question.accept(context.cache.get(key));
  if ("value" in known) return known;

  let problem = "";
  let feedback = "";
  const policy = new RecoveryPolicy({ retries: 1, escalations: 0 });
  for (let rule: Rule | undefined; await mayTry(policy, rule, context.signal); ) {
    if (context.tokens.remaining <= 0) return { problem: "the token budget was spent" };
    const lease = await endpoints.lease(model, context.signal);
    if ("fault" in lease) return { problem: lease.reason };
    const messages: Message[] = [
      { role: "system", content: question.system },
      { role: "user", content: question.user + feedback },
    ];
    const call = {
      model,
      messages,
      format,
      context_tokens: context.settings.contextTokens,
      answer_tokens: question.answerTokens,
    };
    // Node can collect a timeout signal that only AbortSignal.any holds.
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), CALL_MS);
    const reply = await endpoints.call(lease, call, AbortSignal.any([context.signal, late.signal]));
    clearTimeout(timer);
    if (late.signal.aborted) await endpoints.blameForHang(lease);
    rule = "fault" in reply && reply.fault === "endpoint-lost" ? "moved" : "transient";
    if ("fault" in reply) {
      problem = reply.reason;
      continue;
    }
    context.tokens.spend(reply.usage.prompt_tokens + reply.usage.output_tokens);
    context.emit({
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
      if ("value" in json && weights && weights === endpoints.weights(model)) context.cache.set(key, json.value);
      return judged;
    }
    problem = judged.problem;
    feedback = `\n\nAn earlier answer was not accepted: ${problem}.`;
  }
  return { problem: context.signal.aborted ? String(context.signal.reason) : problem };
}

/** `rule` is that of the last try, if there was one. */
async function mayTry(policy: RecoveryPolicy, rule: Rule | undefined, signal: AbortSignal): Promise<boolean> {
  const step = rule && policy.next(rule);
  if (step?.action === "retry") await pause(step.wait_ms, signal);
  return !signal.aborted && (!step || step.action === "retry");
}
