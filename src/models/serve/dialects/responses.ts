// OpenAI's Responses, without what a server would have to remember between calls.
import * as z from "zod";
import { isRecord } from "../../../contract/json.js";
import type { Completion, JsonObject, ToolCall, Turn } from "../conversation.js";
import { openaiError } from "./chat-completions.js";
import {
  absent,
  argumentsText,
  type Dialect,
  functionFields,
  jsonSchema,
  namedEvent,
  newId,
  nowSeconds,
  ONLY_FUNCTIONS,
  optional,
  samplingFields,
  textOf,
  tokenCount,
} from "./dialect.js";

const NOTHING_IS_KEPT = "nothing is kept between calls, so send the whole conversation as input";

const content = textOf("input_text", "output_text");

const item = z.preprocess(
  (given) => (isRecord(given) ? { type: "message", ...given } : given),
  z.discriminatedUnion(
    "type",
    [
      z.object({ type: z.literal("message"), role: z.enum(["system", "developer", "user", "assistant"]), content }),
      z.object({ type: z.literal("function_call"), call_id: z.string(), name: z.string(), arguments: argumentsText }),
      z.object({ type: z.literal("function_call_output"), call_id: z.string(), output: content }),
      z.object({ type: z.literal("reasoning") }),
    ],
    "only messages, function calls and their outputs are passed on",
  ),
);

const format = z
  .object({ type: z.string(), schema: optional(jsonSchema) })
  .transform(({ type, schema }) => (type === "text" ? undefined : (schema ?? ("json" as const))));

const tool = z
  .object({ type: z.literal("function", ONLY_FUNCTIONS), ...functionFields })
  .transform(({ type: _, ...fields }) => fields);

const request = z.object({
  instructions: optional(z.string()),
  input: z.preprocess(
    (input) => (typeof input === "string" ? [{ role: "user", content: input }] : input),
    z.array(item).min(1),
  ),
  tools: optional(z.array(tool)),
  tool_choice: optional(z.union([z.enum(["auto", "none", "required"]), z.object({ name: z.string() })])),
  text: optional(z.object({ format: optional(format) })),
  max_output_tokens: tokenCount,
  ...samplingFields,
  stream: optional(z.boolean()),
  previous_response_id: absent(NOTHING_IS_KEPT),
  conversation: absent(NOTHING_IS_KEPT),
  prompt: absent(NOTHING_IS_KEPT),
  background: absent(NOTHING_IS_KEPT),
});

export const responses: Dialect = {
  request: request.transform(({ instructions, input, tools, tool_choice, text, temperature, top_p, ...given }) => {
    const turns: Turn[] = instructions ? [{ role: "system", content: instructions }] : [];
    for (const one of input) append(turns, one);
    const sampling = { answer_tokens: given.max_output_tokens, temperature, top_p };
    return {
      conversation: { turns, tools, tool_choice, format: text?.format, ...sampling },
      stream: given.stream ?? false,
    };
  }),

  reply(completion, model) {
    const { text, calls } = completion;
    const said = text || calls.length === 0 ? [message(newId("msg_"), text)] : [];
    return finished(headOf(model), [...said, ...calls.map(functionCall)], completion);
  },

  error: openaiError,

  stream(model) {
    const head = headOf(model);
    const place = { item_id: newId("msg_"), output_index: 0, content_index: 0 };
    let sequence = 0;
    let hasText = false;
    const event = (type: string, fields: JsonObject) =>
      namedEvent(`response.${type}`, { ...fields, sequence_number: sequence++ });
    const added = (output_index: number, item: JsonObject) =>
      event("output_item.added", { output_index, item: { ...item, status: "in_progress" } });

    const openText = () =>
      added(0, { ...message(place.item_id, ""), content: [] }) +
      event("content_part.added", { ...place, part: textPart("") });
    const closeText = (text: string) =>
      event("output_text.done", { ...place, text, logprobs: [] }) +
      event("content_part.done", { ...place, part: textPart(text) }) +
      event("output_item.done", { output_index: 0, item: message(place.item_id, text) });
    const wholeCall = (item: JsonObject, output_index: number) =>
      added(output_index, { ...item, arguments: "" }) +
      event("function_call_arguments.delta", { item_id: item.id, output_index, delta: item.arguments }) +
      event("function_call_arguments.done", {
        item_id: item.id,
        output_index,
        name: item.name,
        arguments: item.arguments,
      }) +
      event("output_item.done", { output_index, item });

    return {
      contentType: "text/event-stream",
      start: () => event("created", { response: head }) + event("in_progress", { response: head }),
      text(delta) {
        const opening = hasText ? "" : openText();
        hasText = true;
        return opening + event("output_text.delta", { ...place, delta, logprobs: [] });
      },
      end(completion) {
        const said = hasText ? [message(place.item_id, completion.text)] : [];
        const calls = completion.calls.map(functionCall);
        const response = finished(head, [...said, ...calls], completion);
        return [
          hasText ? closeText(completion.text) : "",
          ...calls.map((call, index) => wholeCall(call, said.length + index)),
          event(response.status, { response }),
        ].join("");
      },
      fail: (refusal) => event("failed", { response: { ...head, status: "failed", ...openaiError(refusal) } }),
    };
  },
};

/** A call is an item of its own here, and part of the assistant's turn everywhere else. */
function append(turns: Turn[], given: z.infer<typeof item>): void {
  if (given.type === "message") {
    turns.push({ role: given.role === "developer" ? "system" : given.role, content: given.content });
  } else if (given.type === "function_call_output") {
    turns.push({ role: "tool", content: given.output, call_id: given.call_id });
  } else if (given.type === "function_call") {
    const call = { id: given.call_id, name: given.name, arguments: given.arguments };
    const last = turns.at(-1);
    if (last?.role !== "assistant") turns.push({ role: "assistant", content: "", calls: [call] });
    else if (last.calls) last.calls.push(call);
    else last.calls = [call];
  }
}

function headOf(model: string): JsonObject {
  const state = { status: "in_progress", output: [], error: null, incomplete_details: null };
  const settings = { parallel_tool_calls: true, tool_choice: "auto", tools: [] };
  return { id: newId("resp_"), object: "response", created_at: nowSeconds(), model, ...state, ...settings };
}

function finished(head: JsonObject, output: JsonObject[], { cut_off, usage }: Completion) {
  const { prompt_tokens: input_tokens, output_tokens } = usage;
  const details = { input_tokens_details: { cached_tokens: 0 }, output_tokens_details: { reasoning_tokens: 0 } };
  return {
    ...head,
    status: cut_off ? "incomplete" : "completed",
    incomplete_details: cut_off ? { reason: "max_output_tokens" } : null,
    output,
    usage: { input_tokens, output_tokens, total_tokens: input_tokens + output_tokens, ...details },
  };
}

function message(id: string, text: string): JsonObject {
  return { type: "message", id, role: "assistant", status: "completed", content: [textPart(text)] };
}

function textPart(text: string): JsonObject {
  return { type: "output_text", text, annotations: [] };
}

function functionCall({ id: call_id, name, arguments: given }: ToolCall): JsonObject {
  const state = { id: newId("fc_"), status: "completed" };
  return { type: "function_call", ...state, call_id, name, arguments: JSON.stringify(given) };
}
