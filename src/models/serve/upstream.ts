// Puts a conversation to the user's server, in that server's protocol.

import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import * as z from "zod";
import type { ModelFault, Route } from "../../contract/frames.js";
import { NEVER_TRUNCATE, replyTerms } from "../ollama.js";
import { postChat, type Refusals } from "../openai.js";
import { BadResponse, chunksOf, faultOf, jsonOf, postJson, usageOf } from "../response.js";
import type { HttpResponse, Transport } from "../transport.js";
import type { Completion, JsonObject, SizedConversation, Tool, ToolCall, Turn } from "./conversation.js";
import { wireCall as openaiCall } from "./dialects/chat-completions.js";
import { argumentsIn, newId, optional } from "./dialects/dialect.js";
import { ollamaCall, wireCall } from "./dialects/ollama-chat.js";

/** Each token of a streamed reply comes in some hundreds of bytes of its own. */
const MAX_STREAM_BYTES = 64 * 2 ** 20;

export interface UpstreamCall extends SizedConversation {
  model: string;
  context_tokens: number;
  /** Has the reply streamed, and gets its text as it is written. */
  onText?(piece: string): void;
}

/** A reply so far. One that is not streamed is a single part. */
interface Draft {
  text: string;
  calls: { id: string; name: string; arguments: string }[];
  finish?: string;
  prompt_tokens?: unknown;
  output_tokens?: unknown;
}

interface Protocol {
  post(url: string, body: JsonObject, transport: Transport, refusals: Refusals): Promise<HttpResponse>;
  body(call: UpstreamCall, route: Route): JsonObject;
  /** Adds a part to the draft, and gives the text that is new. */
  add(draft: Draft, part: JsonObject): string;
}

export async function converse(
  route: Route,
  transport: Transport,
  call: UpstreamCall,
  refusals: Refusals,
): Promise<Completion | ModelFault> {
  const started = Date.now();
  const { post, body, add } = route.api === "openai" ? openai : ollama;
  const draft: Draft = { text: "", calls: [] };
  try {
    const response = await post(route.url, body(call, route), transport, refusals);
    for await (const part of call.onText ? partsOf(response) : [await jsonOf(response)]) {
      const piece = add(draft, part);
      draft.text += piece;
      if (piece) call.onText?.(piece);
    }
    if (draft.finish === undefined) throw new BadResponse("the reply was cut short");
    const calls = draft.calls.map((one): ToolCall => ({ ...one, arguments: argumentsIn(one.arguments) }));
    const usage = usageOf(draft.prompt_tokens, draft.output_tokens, started);
    return { text: draft.text, calls, cut_off: draft.finish === "length", usage };
  } catch (error) {
    return faultOf(error instanceof z.ZodError ? new BadResponse("the reply does not follow the protocol") : error);
  }
}

/** Both protocols stream one JSON object a line. OpenAI's puts `data:` before it. */
async function* partsOf(response: HttpResponse): AsyncGenerator<JsonObject> {
  const input = Readable.from(chunksOf(response, MAX_STREAM_BYTES));
  try {
    for await (const line of createInterface({ input, crlfDelay: Infinity })) {
      const json = /^(?:data: ?)?(\{.*)/s.exec(line)?.[1];
      if (json) yield jsonOf({ status: response.status, body: [Buffer.from(json)] });
    }
  } finally {
    // Left open, it would throw a later failure of the connection where nothing catches it.
    input.destroy();
  }
}

function wireTools(tools: Tool[] = []): JsonObject[] | undefined {
  return tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined;
}

function wireTurn(turn: Turn, wire: (call: ToolCall) => JsonObject): JsonObject {
  const { role, content } = turn;
  if (turn.role === "tool") return { role, content, tool_call_id: turn.call_id };
  const hasCalls = turn.role === "assistant" && turn.calls?.length;
  return { role, content, tool_calls: hasCalls ? turn.calls?.map(wire) : undefined };
}

const ollamaPart = z.object({
  message: z.object({ content: optional(z.string()), tool_calls: optional(z.array(ollamaCall)) }),
  done: optional(z.boolean()),
  done_reason: optional(z.string()),
});

/** Only this route of Ollama's can set the context, and forbid cutting a prompt to fit it. */
const ollama: Protocol = {
  post: (url, body, transport) => postJson(`${url}/api/chat`, body, transport),

  body({ model, turns, tools, tool_choice, format, temperature, top_p, seed, stop, ...call }, route) {
    const calls = turns.flatMap((turn) => (turn.role === "assistant" && turn.calls) || []);
    const names = new Map(calls.map(({ id, name }) => [id, name]));
    const messages = turns.map((turn) => ({
      ...wireTurn(turn, wireCall),
      tool_name: turn.role === "tool" ? names.get(turn.call_id) : undefined,
    }));
    // It has no tool_choice, so it is offered only what may be chosen.
    const mayChoose = ({ name }: Tool) =>
      typeof tool_choice === "object" ? name === tool_choice.name : tool_choice !== "none";
    const { think, num_predict } = replyTerms(route, call.answer_tokens);
    const sizes = { num_ctx: call.context_tokens, num_thread: route.threads, num_predict };
    return {
      ...{ model, messages, tools: wireTools(tools?.filter(mayChoose)), format },
      ...{ stream: call.onText !== undefined, think, ...NEVER_TRUNCATE },
      options: { ...sizes, temperature, top_p, seed, stop },
    };
  },

  add(draft, part) {
    const { message, done, done_reason = "stop" } = ollamaPart.parse(part);
    for (const call of message.tool_calls ?? [])
      draft.calls.push({ ...call, arguments: JSON.stringify(call.arguments) });
    if (done)
      Object.assign(draft, {
        finish: done_reason,
        prompt_tokens: part.prompt_eval_count,
        output_tokens: part.eval_count,
      });
    return message.content ?? "";
  },
};

const openaiCallPart = z.object({
  index: optional(z.int().min(0).max(1000)),
  id: optional(z.string()),
  function: optional(z.object({ name: optional(z.string()), arguments: optional(z.string()) })),
});
const openaiSaid = optional(z.object({ content: optional(z.string()), tool_calls: optional(z.array(openaiCallPart)) }));
const openaiPart = z.object({
  choices: optional(z.array(z.object({ message: openaiSaid, delta: openaiSaid, finish_reason: optional(z.string()) }))),
  usage: optional(z.object({ prompt_tokens: z.unknown().optional(), completion_tokens: z.unknown().optional() })),
});

const openai: Protocol = {
  post: postChat,

  body({ model, turns, tool_choice: choice, format, temperature, top_p, seed, stop, ...call }) {
    const tools = wireTools(call.tools);
    const shape =
      format === "json"
        ? { type: "json_object" }
        : { type: "json_schema", json_schema: { name: "answer", schema: format } };
    return {
      ...{ model, messages: turns.map((turn) => wireTurn(turn, openaiCall)), tools },
      tool_choice: tools && (typeof choice === "object" ? { type: "function", function: choice } : choice),
      response_format: format && shape,
      ...{ max_tokens: call.answer_tokens, temperature, top_p, seed, stop },
      ...(call.onText ? { stream: true, stream_options: { include_usage: true } } : { stream: false }),
    };
  },

  add(draft, part) {
    const { choices: [choice] = [], usage } = openaiPart.parse(part);
    const said = choice?.delta ?? choice?.message;
    for (const { index = draft.calls.length, id, function: called } of said?.tool_calls ?? []) {
      const at = Math.min(index, draft.calls.length);
      const call = draft.calls[at] ?? { id: id || newId("call_"), name: "", arguments: "" };
      draft.calls[at] = {
        ...call,
        name: call.name || (called?.name ?? ""),
        arguments: call.arguments + (called?.arguments ?? ""),
      };
    }
    draft.finish = choice?.finish_reason ?? (choice?.message ? "stop" : draft.finish);
    if (usage) Object.assign(draft, { prompt_tokens: usage.prompt_tokens, output_tokens: usage.completion_tokens });
    return said?.content ?? "";
  },
};
