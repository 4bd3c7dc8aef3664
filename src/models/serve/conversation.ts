// A call to a model in porthole's own terms. Each client's request is read into this, and the server's is built from
// it, so nothing reaches the server that has no field here.
import type { Usage } from "../../contract/frames.js";

export type JsonObject = Record<string, unknown>;

export interface ToolCall {
  id: string;
  name: string;
  arguments: JsonObject;
}

export type Turn =
  | { role: "system" | "user"; content: string }
  | { role: "assistant"; content: string; calls?: ToolCall[] }
  | { role: "tool"; content: string; call_id: string };

/** A function that the client runs itself. */
export interface Tool {
  name: string;
  description?: string;
  parameters: JsonObject;
}

export interface Conversation {
  turns: Turn[];
  tools?: Tool[];
  tool_choice?: "auto" | "none" | "required" | { name: string };
  /** Any JSON, or JSON of this schema. */
  format?: "json" | JsonObject;
  answer_tokens?: number;
  temperature?: number;
  top_p?: number;
  seed?: number;
  stop?: string[];
}

/** As it goes to a server, with the length of its answer settled. */
export type SizedConversation = Conversation & { answer_tokens: number };

export interface Completion {
  text: string;
  calls: ToolCall[];
  /** The model was stopped before it had finished. */
  cut_off: boolean;
  usage: Usage;
}

/** Why a call has no completion. The sealed program is told `message`, so it names no server. */
export interface Refusal {
  refused: "no-route" | "bad-request" | "too-large" | "prompt-too-long" | "tokens-spent" | "model-failed";
  message: string;
}
