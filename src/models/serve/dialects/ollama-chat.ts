// Ollama's chat. The client has no say in what would load the model again, such as `num_ctx` or `keep_alive`.
import * as z from "zod";
import type { Completion, JsonObject, ToolCall, Turn } from "../conversation.js";
import {
  absent,
  type Dialect,
  functionFields,
  jsonObject,
  jsonSchema,
  newId,
  ONLY_FUNCTIONS,
  ONLY_TEXT,
  optional,
  samplingFields,
  stopTexts,
} from "./dialect.js";

export const ollamaCall: z.ZodType<ToolCall> = z
  .object({ id: optional(z.string()), function: z.object({ name: z.string(), arguments: optional(jsonObject) }) })
  .transform(({ id, function: called }) => ({
    id: id || newId("call_"),
    name: called.name,
    arguments: called.arguments ?? {},
  }));

const message = z.object({
  role: z.enum(["system", "user", "assistant", "tool"]),
  content: optional(z.string()),
  tool_calls: optional(z.array(ollamaCall)),
  tool_call_id: optional(z.string()),
  images: absent(ONLY_TEXT),
});

const tool = z
  .object({ type: optional(z.literal("function", ONLY_FUNCTIONS)), function: z.object(functionFields) })
  .transform((given) => given.function);

const request = z.object({
  messages: z.array(message).min(1),
  tools: optional(z.array(tool)),
  format: optional(z.union([z.enum(["", "json"]), jsonSchema])),
  options: optional(
    z.object({ ...samplingFields, seed: optional(z.int()), stop: stopTexts, num_predict: optional(z.int()) }),
  ),
  stream: optional(z.boolean()),
});

export const ollamaChat: Dialect = {
  request: request.transform(({ messages, tools, format, options, stream = true }) => {
    const { num_predict = 0, ...sampling } = options ?? {};
    const answer_tokens = num_predict > 0 ? num_predict : undefined;
    const turns = turnsOf(messages);
    return { conversation: { turns, tools, format: format || undefined, answer_tokens, ...sampling }, stream };
  }),

  reply: (completion, model) => ({ ...part(model, completion.text, completion.calls), ...ending(completion) }),

  error: ({ message }) => ({ error: message }),

  stream(model) {
    const line = (fields: JsonObject) => `${JSON.stringify(fields)}\n`;
    return {
      contentType: "application/x-ndjson",
      start: () => "",
      text: (piece) => line(part(model, piece, [])),
      end: (completion) => line({ ...part(model, "", completion.calls), ...ending(completion) }),
      fail: ({ message }) => line({ error: message }),
    };
  },
};

/** A result need not name its call. Results then answer the last turn's calls in order. */
function turnsOf(messages: z.infer<typeof message>[]): Turn[] {
  let open: ToolCall[] = [];
  let answered = 0;
  return messages.map(({ role, content = "", tool_calls: calls, tool_call_id }) => {
    if (role === "tool") return { role, content, call_id: tool_call_id ?? open[answered++]?.id ?? "" };
    if (role !== "assistant") return { role, content };
    [open, answered] = [calls ?? [], 0];
    return { role, content, calls };
  });
}

export function wireCall({ id, name, arguments: given }: ToolCall): JsonObject {
  return { id, function: { name, arguments: given } };
}

function part(model: string, content: string, calls: ToolCall[]): JsonObject {
  const message = { role: "assistant", content, tool_calls: calls.length > 0 ? calls.map(wireCall) : undefined };
  return { model, created_at: new Date().toISOString(), message, done: false };
}

function ending({ cut_off, usage }: Completion): JsonObject {
  const counts = { prompt_eval_count: usage.prompt_tokens, eval_count: usage.output_tokens };
  return { done: true, done_reason: cut_off ? "length" : "stop", total_duration: usage.ms * 1e6, ...counts };
}
