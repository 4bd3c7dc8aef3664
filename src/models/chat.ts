import type { Ollama } from "ollama/browser";
import type { JsonSchema } from "../contract/contract.js";
import { messageOf } from "../contract/errors.js";
import type { Message, ModelFault, Usage } from "../contract/frames.js";
import { HttpError } from "./client.js";

export interface Call {
  model: string;
  messages: Message[];
  format: JsonSchema;
  context_tokens: number;
  answer_tokens: number;
}

export interface Reply {
  text: string;
  /** The model was stopped before it had finished. */
  cut_off: boolean;
  usage: Usage;
}

/** Without these, Ollama cuts a prompt that does not fit and says nothing. */
export const NEVER_TRUNCATE = { truncate: false, shift: false } as const;

/** The one model call, shared by the lead and the worker. */
export async function chat(ollama: Ollama, call: Call): Promise<Reply | ModelFault> {
  const started = Date.now();
  try {
    const response = await ollama.chat({
      model: call.model,
      messages: call.messages,
      format: call.format,
      stream: false,
      think: false,
      options: { num_ctx: call.context_tokens, num_predict: call.answer_tokens, temperature: 0 },
      ...NEVER_TRUNCATE,
    });
    if ("error" in response) return { fault: "model-error", reason: String(response.error) };
    return {
      text: String(response.message?.content ?? ""),
      cut_off: response.done === false || response.done_reason === "length",
      usage: {
        prompt_tokens: response.prompt_eval_count ?? 0,
        output_tokens: response.eval_count ?? 0,
        ms: Date.now() - started,
      },
    };
  } catch (error) {
    return { fault: faultOf(error), reason: messageOf(error) };
  }
}

function faultOf(error: unknown): ModelFault["fault"] {
  if (error instanceof SyntaxError) return "model-error";
  if (!(error instanceof HttpError)) return "model-unreachable";
  return error.status === 400 && /context|too long|exceed/i.test(error.message) ? "prompt-too-long" : "model-error";
}
