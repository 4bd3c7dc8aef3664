import type { Route } from "../contract/frames.js";
import { isRecord } from "../contract/json.js";
import { answerIn } from "./answer.js";
import type { Model } from "./model.js";
import { BadResponse, faultOf, jsonOf, requireSuccess, usageOf } from "./response.js";
import type { Transport } from "./transport.js";

/** A server with OpenAI's chat completions, such as llama.cpp, vLLM or LM Studio. It sets its own context length. */
export function openaiModel({ url }: Route, transport: Transport): Model {
  return {
    async chat({ model, messages, format, answer_tokens }) {
      const started = Date.now();
      const body = JSON.stringify({
        model,
        messages,
        // llama.cpp silently ignores a schema in any other place.
        response_format: { type: "json_schema", json_schema: { name: "answer", schema: format } },
        max_tokens: answer_tokens,
        temperature: 0,
        stream: false,
      });
      try {
        const headers = { "Content-Type": "application/json" };
        const response = await transport({ url: `${url}/chat/completions`, method: "POST", headers, body });
        const { choices, usage } = await jsonOf(await requireSuccess(response));
        const choice: unknown = Array.isArray(choices) && choices[0];
        if (!isRecord(choice) || !isRecord(choice.message)) throw new BadResponse("the reply has no message");
        const { content, reasoning_content, reasoning } = choice.message;
        const counts = isRecord(usage) ? usage : {};
        return {
          ...answerIn(content, reasoning_content ?? reasoning, choice.finish_reason === "length"),
          usage: usageOf(counts.prompt_tokens, counts.completion_tokens, started),
        };
      } catch (error) {
        return faultOf(error);
      }
    },
  };
}
