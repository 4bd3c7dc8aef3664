import type { ModelFault, Usage } from "../../contract/frames.js";
import { plural } from "../../contract/text.js";
import type { Endpoints } from "../endpoints.js";
import { withoutKey } from "../key.js";
import type { Lease } from "../lease.js";
import type { Completion, Conversation, Refusal, SizedConversation } from "./conversation.js";
import { converse } from "./upstream.js";

const CHARS_PER_TOKEN = 4;

/** Hosted models refuse a call that asks for more than they can write, and few can write less than this. */
const MAX_ANSWER_TOKENS = 16_384;

interface TokenLimits {
  maxTokens: number;
  contextTokens: number;
  warn(message: string): void;
}

export interface Asking {
  model: string;
  signal: AbortSignal;
  onText?(piece: string): void;
  onCall(call: { model: string; endpoint: string } & Usage): void;
}

/** The user's models behind one allowance of tokens. Every call that a server may have worked on is charged. */
export class MeteredModel {
  #spent = 0;
  /** The most that each call under way may cost, by its end. */
  readonly #underWay = new Map<Promise<unknown>, number>();

  constructor(
    private readonly endpoints: Endpoints,
    private readonly limits: TokenLimits,
  ) {}

  /** Calls run side by side only while all of them fit, so that only one can go beyond the allowance. */
  async complete(conversation: Conversation, asking: Asking): Promise<Completion | Refusal> {
    const { maxTokens, warn } = this.limits;
    const unclaimed = () => [...this.#underWay.values()].reduce((left, most) => left - most, maxTokens - this.#spent);
    while (this.#underWay.size > 0 && unclaimed() <= 0) await Promise.race(this.#underWay.keys());
    if (this.#spent >= maxTokens) {
      const message = `The ${plural(maxTokens, "token")} that --max-tokens allows are spent.`;
      warn(`${message} Further calls are refused.`);
      return { refused: "tokens-spent", message };
    }

    const answer_tokens = Math.min(conversation.answer_tokens ?? Infinity, MAX_ANSWER_TOKENS, unclaimed());
    const call = this.#callAny({ ...conversation, answer_tokens }, asking).finally(() => this.#underWay.delete(call));
    this.#underWay.set(call, JSON.stringify(conversation).length + answer_tokens);
    return call;
  }

  /** Moves to another server, or waits for this one, unless part of the reply has been passed on. */
  async #callAny(conversation: SizedConversation, asking: Asking): Promise<Completion | Refusal> {
    const { model, signal } = asking;
    while (!signal.aborted) {
      const lease = await this.endpoints.lease(model, signal);
      if ("fault" in lease) return this.#refuse(lease);
      const { reply, written } = await this.#call(lease, conversation, asking);
      if (!("fault" in reply)) return reply;
      if (signal.aborted) break;
      const fault = { ...reply, reason: withoutKey(reply.reason, lease.endpoint.server) };
      if ((await this.endpoints.blame(lease, fault)).fault !== "endpoint-lost" || written) return this.#refuse(fault);
    }
    return { refused: "model-failed", message: "The call was cancelled." };
  }

  async #call(lease: Lease, conversation: SizedConversation, { model, signal, onText, onCall }: Asking) {
    const started = Date.now();
    const { endpoint, route, place } = lease;
    let written = "";
    const passOn = (piece: string) => {
      written += piece;
      onText?.(piece);
    };
    void lease.showProgress(conversation.turns.reduce((chars, { content }) => chars + content.length, 0));
    const transport = endpoint.transport(AbortSignal.any([signal, place.lost]));
    const call = { ...conversation, model, context_tokens: this.limits.contextTokens, onText: onText && passOn };
    const reply = await converse(route, transport, call, endpoint.refusalsOf(model));
    const whole = "fault" in reply ? undefined : reply;
    if (whole) lease.answered(false);
    lease.release();

    // A count that the server leaves out is estimated, or hanging up early would make a call free.
    if (whole || written || signal.aborted) {
      const usage = {
        prompt_tokens: whole?.usage.prompt_tokens || estimate(JSON.stringify([conversation.turns, conversation.tools])),
        output_tokens:
          whole?.usage.output_tokens || estimate(whole ? whole.text + JSON.stringify(whole.calls) : written),
        ms: Date.now() - started,
      };
      if (whole) whole.usage = usage;
      this.#spent += usage.prompt_tokens + usage.output_tokens;
      onCall({ model, endpoint: endpoint.name, ...usage });
    }
    return { reply, written };
  }

  /** The server's own words may hold its address or an account's name, so only the operator gets them. */
  #refuse({ fault, reason }: ModelFault): Refusal {
    if (fault === "prompt-too-long") {
      this.limits.warn(
        "A prompt did not fit the model's context, and was refused. For Ollama, raise --context-tokens.",
      );
      return { refused: fault, message: "The prompt is too long: it exceeds the model's maximum context length." };
    }
    this.limits.warn(`A call to the model failed: ${reason}.`);
    return { refused: "model-failed", message: "The model's server gave no answer. porthole's warnings say why." };
  }
}

function estimate(text: string): number {
  return Math.ceil(text.length / CHARS_PER_TOKEN);
}
