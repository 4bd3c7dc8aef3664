import type { JsonSchema } from "../contract/contract.js";
import type { Message, ModelFault, Usage } from "../contract/frames.js";

/** What the lead, a worker and the relay ask. A failed call is a value, and nothing is thrown. */
export interface Model {
  chat(call: Call): Promise<Reply | ModelFault>;
}

export interface Call {
  model: string;
  messages: Message[];
  /** The server is asked to hold the answer to this schema. The host checks for itself. */
  format: JsonSchema;
  context_tokens: number;
  answer_tokens: number;
}

export interface Reply {
  /** The answer, without any thoughts or code fence around it. */
  text: string;
  /** The model was stopped before it had finished. */
  cut_off: boolean;
  /** The model wrote something that no JSON schema allows, so the server did not apply it. */
  ignored_schema: boolean;
  usage: Usage;
}
