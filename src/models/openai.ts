import type { JsonSchema } from "../contract/contract.js";
import type { Route } from "../contract/frames.js";
import { isRecord } from "../contract/json.js";
import { clip } from "../contract/text.js";
import { answerIn } from "./answer.js";
import type { Model } from "./model.js";
import { BadResponse, faultOf, HttpError, jsonOf, postJson, usageOf } from "./response.js";
import { restoreAnswer, strictSchema, withObjectRoot } from "./strict-schema.js";
import type { HttpResponse, Transport } from "./transport.js";

/** The fields that one model has refused. No server lists them, so they are learnt from its complaints. */
export type Refusals = Set<string>;

/** OpenAI's reasoning models refuse the first four, and its others the last. */
const DISPENSABLE = ["max_tokens", "temperature", "top_p", "stop", "reasoning_effort"];

/** A reasoning model's thoughts count against the length of its reply. */
const THINKING_TOKENS = 4096;

const SCHEMA = "json_schema";

/** A server with OpenAI's chat completions, such as llama.cpp, vLLM or LM Studio. It sets its own context length. */
export function openaiModel({ url }: Route, transport: Transport, refusals: Refusals = new Set()): Model {
  /** The schema as it is, for a local server. Then as OpenAI enforces it, and last as OpenAI takes it for a hint. */
  async function post(request: object, format: JsonSchema): Promise<{ response: HttpResponse; reshaped: boolean }> {
    const asItIs = { schema: format, strict: true };
    const forms = [
      ...(refusals.has(SCHEMA) ? [] : [asItIs]),
      { schema: strictSchema(withObjectRoot(format)), strict: true },
      { schema: withObjectRoot(format), strict: false },
    ];
    let refusal: unknown;
    for (const form of forms) {
      // llama.cpp silently ignores a schema in any other place.
      const response_format = { type: SCHEMA, json_schema: { name: "answer", ...form } };
      try {
        const response = await postChat(url, { ...request, response_format }, transport, refusals);
        return { response, reshaped: form !== asItIs };
      } catch (error) {
        if (!isRefusal(error) || !/invalid schema/i.test(error.message)) throw error;
        refusals.add(SCHEMA);
        refusal = error;
      }
    }
    throw refusal;
  }

  return {
    async chat({ model, messages, format, answer_tokens }) {
      const started = Date.now();
      try {
        const request = { model, messages, max_tokens: answer_tokens, temperature: 0, stream: false };
        const { response, reshaped } = await post(request, format);
        const { choices, usage } = await jsonOf(response);
        const choice: unknown = Array.isArray(choices) && choices[0];
        if (!isRecord(choice) || !isRecord(choice.message)) throw new BadResponse("the reply has no message");
        const { content, reasoning_content, reasoning, refusal } = choice.message;
        if (refusal && !content) throw new BadResponse(`the model declined: ${clip(String(refusal), 300)}`);
        const answer = answerIn(content, reasoning_content ?? reasoning, choice.finish_reason === "length");
        const counts = isRecord(usage) ? usage : {};
        return {
          ...answer,
          text: reshaped ? restoreAnswer(answer.text, format) : answer.text,
          usage: usageOf(counts.prompt_tokens, counts.completion_tokens, started),
        };
      } catch (error) {
        return faultOf(error);
      }
    },
  };
}

/** Posts a chat completion, and posts it again without any dispensable field that the model refuses. */
export async function postChat(
  url: string,
  request: Record<string, unknown>,
  transport: Transport,
  refusals: Refusals,
): Promise<HttpResponse> {
  const { max_tokens } = request;
  const forReasoning = refusals.has("max_tokens") &&
    typeof max_tokens === "number" && { max_completion_tokens: max_tokens + THINKING_TOKENS, reasoning_effort: "low" };
  const fields = Object.entries({ ...forReasoning, ...request }).filter(
    ([name, value]) => value !== undefined && !refusals.has(name),
  );
  try {
    return await postJson(`${url}/chat/completions`, Object.fromEntries(fields), transport);
  } catch (error) {
    if (!isRefusal(error) || !/unsupported|not support|unrecognized|unknown/i.test(error.message)) throw error;
    const [refused] = fields.find(([name]) => DISPENSABLE.includes(name) && error.message.includes(name)) ?? [];
    if (!refused) throw error;
    return postChat(url, request, transport, refusals.add(refused));
  }
}

function isRefusal(error: unknown): error is HttpError {
  return error instanceof HttpError && error.status === 400;
}
