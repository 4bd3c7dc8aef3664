import type { Route } from "../contract/frames.js";
import { answerIn } from "./answer.js";
import { ollamaAt } from "./client.js";
import type { Model } from "./model.js";
import { BadResponse, faultOf, usageOf } from "./response.js";
import type { Transport } from "./transport.js";

/** Without these, Ollama cuts a prompt that does not fit and says nothing. */
export const NEVER_TRUNCATE = { truncate: false, shift: false } as const;

/** Thoughts count against the length of a reply. */
const THINKING_TOKENS = 1024;

/** Whether the model is to think, and how many tokens it may write for an answer of `answer_tokens`. */
export function replyTerms(
  { must_think }: Route,
  answer_tokens: number,
): { think: "low" | false; num_predict: number } {
  return must_think
    ? { think: "low", num_predict: answer_tokens + THINKING_TOKENS }
    : { think: false, num_predict: answer_tokens };
}

export function ollamaModel(route: Route, transport: Transport): Model {
  return {
    async chat({ model, messages, format, context_tokens, answer_tokens }) {
      const started = Date.now();
      const { think, num_predict } = replyTerms(route, answer_tokens);
      try {
        const client = ollamaAt(route.url, transport);
        const { message, done, done_reason, prompt_eval_count, eval_count } = await client.chat({
          model,
          messages,
          format,
          stream: false,
          think,
          options: { num_ctx: context_tokens, num_thread: route.threads, num_predict, temperature: 0 },
          ...NEVER_TRUNCATE,
        });
        if (!message) throw new BadResponse("the reply has no message");
        return {
          ...answerIn(message.content, message.thinking, done === false || done_reason === "length"),
          usage: usageOf(prompt_eval_count, eval_count, started),
        };
      } catch (error) {
        return faultOf(error);
      }
    },
  };
}

/** Has a model loaded ahead of its first call, with the options of a real call, since others would reload it. */
export async function preload(route: Route, model: string, contextTokens: number, transport: Transport): Promise<void> {
  const options = { num_ctx: contextTokens, num_thread: route.threads };
  await ollamaAt(route.url, transport).generate({ model, prompt: "", options, ...NEVER_TRUNCATE });
}
