// OpenAI's Chat Completions.
import * as z from "zod";
import type { Completion, JsonObject, Refusal, ToolCall, Turn } from "../conversation.js";
import {
  absent,
  argumentsText,
  type Dialect,
  functionFields,
  jsonSchema,
  newId,
  nowSeconds,
  ONLY_FUNCTIONS,
  optional,
  samplingFields,
  stopTexts,
  textOf,
  tokenCount,
} from "./dialect.js";

const content = textOf("text");

const call = z
  .object({ id: z.string(), function: z.object({ name: z.string(), arguments: argumentsText }) })
  .transform(({ id, function: called }): ToolCall => ({ id, ...called }));

const turn = z
  .object({
    role: z.enum(["system", "developer", "user", "assistant", "tool"]),
    content: content.default(""),
    tool_calls: optional(z.array(call)),
    tool_call_id: optional(z.string()),
  })
  .transform(({ role, content, tool_calls: calls, tool_call_id: call_id = "" }): Turn => {
    if (role === "assistant") return { role, content, calls };
    return role === "tool" ? { role, content, call_id } : { role: role === "user" ? role : "system", content };
  });

const tool = z
  .object({ type: z.literal("function", ONLY_FUNCTIONS), function: z.object(functionFields) })
  .transform((given) => given.function);

const toolChoice = z.union([
  z.enum(["auto", "none", "required"]),
  z.object({ function: z.object({ name: z.string() }) }).transform((given) => given.function),
]);

const format = z
  .object({ type: z.string(), json_schema: optional(z.object({ schema: jsonSchema })) })
  .transform(({ type, json_schema }) => (type === "text" ? undefined : (json_schema?.schema ?? ("json" as const))));

const request = z.object({
  messages: z.array(turn).min(1),
  tools: optional(z.array(tool)),
  tool_choice: optional(toolChoice),
  response_format: optional(format),
  max_tokens: tokenCount,
  max_completion_tokens: tokenCount,
  ...samplingFields,
  seed: optional(z.int()),
  stop: stopTexts,
  stream: optional(z.boolean()),
  n: optional(z.literal(1, "a call gives one answer")),
  functions: absent("give them as tools"),
  web_search_options: absent(ONLY_FUNCTIONS),
});

export const chatCompletions: Dialect = {
  request: request.transform((given) => {
    const { messages: turns, tools, tool_choice, response_format: format, temperature, top_p, seed, stop } = given;
    const answer_tokens = given.max_completion_tokens ?? given.max_tokens;
    const conversation = { turns, tools, tool_choice, format, answer_tokens, temperature, top_p, seed, stop };
    return { conversation, stream: given.stream ?? false };
  }),

  reply(completion, model) {
    const { text, calls } = completion;
    const tool_calls = calls.length > 0 ? calls.map(wireCall) : undefined;
    const message = { role: "assistant", content: tool_calls && !text ? null : text, refusal: null, tool_calls };
    const choices = [{ index: 0, message, finish_reason: finishReason(completion), logprobs: null }];
    const head = { id: newId("chatcmpl-"), object: "chat.completion", created: nowSeconds(), model };
    return { ...head, choices, usage: usageOf(completion) };
  },

  error: openaiError,

  stream(model) {
    const head = { id: newId("chatcmpl-"), object: "chat.completion.chunk", created: nowSeconds(), model };
    const data = (fields: JsonObject) => `data: ${JSON.stringify(fields)}\n\n`;
    const chunk = (delta: JsonObject, finish_reason: string | null = null, usage?: JsonObject) =>
      data({ ...head, choices: [{ index: 0, delta, finish_reason }], usage });
    return {
      contentType: "text/event-stream",
      start: () => chunk({ role: "assistant", content: "" }),
      text: (piece) => chunk({ content: piece }),
      end: (completion) =>
        [
          ...completion.calls.map((call, index) => chunk({ tool_calls: [{ index, ...wireCall(call) }] })),
          chunk({}, finishReason(completion), usageOf(completion)),
          "data: [DONE]\n\n",
        ].join(""),
      fail: (refusal) => data(openaiError(refusal)),
    };
  },
};

/** Clients shorten their history at the first of these codes, and stop trying at the second. */
const ERROR_CODES: Partial<Record<Refusal["refused"], string>> = {
  "prompt-too-long": "context_length_exceeded",
  "tokens-spent": "insufficient_quota",
};

export function openaiError({ refused, message }: Refusal): { error: JsonObject } {
  const type = refused === "model-failed" ? "server_error" : "invalid_request_error";
  return { error: { message, type, param: null, code: ERROR_CODES[refused] ?? refused } };
}

export function wireCall({ id, name, arguments: given }: ToolCall): JsonObject {
  return { id, type: "function", function: { name, arguments: JSON.stringify(given) } };
}

function finishReason({ calls, cut_off }: Completion): string {
  return cut_off ? "length" : calls.length > 0 ? "tool_calls" : "stop";
}

function usageOf({ usage: { prompt_tokens, output_tokens } }: Completion): JsonObject {
  return { prompt_tokens, completion_tokens: output_tokens, total_tokens: prompt_tokens + output_tokens };
}
