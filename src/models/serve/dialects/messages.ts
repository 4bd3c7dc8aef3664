// Anthropic's Messages.
import * as z from "zod";
import type { Completion, JsonObject, Refusal, ToolCall, Turn } from "../conversation.js";
import {
  absent,
  type Dialect,
  functionFields,
  jsonObject,
  jsonSchema,
  namedEvent,
  newId,
  ONLY_FUNCTIONS,
  ONLY_TEXT,
  optional,
  samplingFields,
  stopTexts,
  textOf,
  tokenCount,
} from "./dialect.js";

const block = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: jsonObject }),
    z.object({ type: z.literal("tool_result"), tool_use_id: z.string(), content: textOf("text").default("") }),
    z.object({ type: z.enum(["thinking", "redacted_thinking"]) }),
  ],
  ONLY_TEXT,
);

const message = z.object({
  role: z.enum(["system", "user", "assistant"]),
  content: z.preprocess((text) => (typeof text === "string" ? [{ type: "text", text }] : text), z.array(block)),
});

const tool = z
  .object({
    type: optional(z.literal("custom", ONLY_FUNCTIONS)),
    name: functionFields.name,
    description: functionFields.description,
    input_schema: functionFields.parameters,
  })
  .transform(({ name, description, input_schema: parameters }) => ({ name, description, parameters }));

const toolChoice = z
  .object({ type: z.enum(["auto", "none", "any", "tool"]), name: z.string().default("") })
  .transform(({ type, name }) => (type === "tool" ? { name } : type === "any" ? ("required" as const) : type));

const request = z.object({
  system: textOf("text").default(""),
  messages: z.array(message).min(1),
  tools: optional(z.array(tool)),
  tool_choice: optional(toolChoice),
  output_config: optional(z.object({ format: optional(z.object({ schema: jsonSchema })) })),
  max_tokens: tokenCount,
  ...samplingFields,
  stop_sequences: stopTexts,
  stream: optional(z.boolean()),
  mcp_servers: absent(ONLY_FUNCTIONS),
  container: absent(ONLY_FUNCTIONS),
});

export const messages: Dialect = {
  request: request.transform(({ system, tools, tool_choice, temperature, top_p, ...given }) => {
    const opening: Turn[] = system ? [{ role: "system", content: system }] : [];
    const turns = [...opening, ...given.messages.flatMap(turnsOf)];
    const sampling = { answer_tokens: given.max_tokens, temperature, top_p, stop: given.stop_sequences };
    const format = given.output_config?.format?.schema;
    return { conversation: { turns, tools, tool_choice, format, ...sampling }, stream: given.stream ?? false };
  }),

  reply(completion, model) {
    const { text, calls } = completion;
    const content = [...(text ? [{ type: "text", text }] : []), ...calls.map(toolUse)];
    return { ...headOf(model), content, stop_reason: stopReason(completion), usage: usageOf(completion) };
  },

  error,

  stream(model) {
    let blocks = 0;
    const open = (content_block: JsonObject) => namedEvent("content_block_start", { index: blocks++, content_block });
    const add = (delta: JsonObject) => namedEvent("content_block_delta", { index: blocks - 1, delta });
    const close = () => namedEvent("content_block_stop", { index: blocks - 1 });
    const wholeCall = (call: ToolCall) =>
      open({ ...toolUse(call), input: {} }) +
      add({ type: "input_json_delta", partial_json: JSON.stringify(call.arguments) }) +
      close();
    return {
      contentType: "text/event-stream",
      start: () => namedEvent("message_start", { message: headOf(model) }),
      text: (text) => (blocks === 0 ? open({ type: "text", text: "" }) : "") + add({ type: "text_delta", text }),
      end(completion) {
        const delta = { stop_reason: stopReason(completion), stop_sequence: null };
        return [
          blocks > 0 ? close() : "",
          ...completion.calls.map(wholeCall),
          namedEvent("message_delta", { delta, usage: usageOf(completion) }),
          namedEvent("message_stop", {}),
        ].join("");
      },
      fail: (refusal) => namedEvent("error", error(refusal)),
    };
  },
};

/** Tools' results are blocks of the user's message here, and turns of their own everywhere else. */
function turnsOf({ role, content: blocks }: z.infer<typeof message>): Turn[] {
  const content = blocks.flatMap((one) => (one.type === "text" ? one.text : [])).join("\n");
  if (role === "assistant") {
    const uses = blocks.filter((one) => one.type === "tool_use");
    return [{ role, content, calls: uses.map(({ id, name, input }) => ({ id, name, arguments: input })) }];
  }
  const results = blocks
    .filter((one) => one.type === "tool_result")
    .map(({ content, tool_use_id: call_id }): Turn => ({ role: "tool", content, call_id }));
  return content || results.length === 0 ? [...results, { role, content }] : results;
}

function error({ refused, message }: Refusal): JsonObject {
  const types = { "model-failed": "api_error", "tokens-spent": "billing_error", "too-large": "request_too_large" };
  const type = refused in types ? types[refused as keyof typeof types] : "invalid_request_error";
  return { type: "error", error: { type, message } };
}

function headOf(model: string): JsonObject {
  const state = { content: [], stop_reason: null, stop_sequence: null, usage: { input_tokens: 0, output_tokens: 0 } };
  return { id: newId("msg_"), type: "message", role: "assistant", model, ...state };
}

function toolUse({ id, name, arguments: input }: ToolCall): JsonObject {
  return { type: "tool_use", id, name, input };
}

function stopReason({ calls, cut_off }: Completion): string {
  return cut_off ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
}

function usageOf({ usage }: Completion): JsonObject {
  return { input_tokens: usage.prompt_tokens, output_tokens: usage.output_tokens };
}
