// What the lead and a worker say to each other: one JSON object a line, on the container's stdin and stdout.
// The bytes of a stream's `data` frame follow its line as they are.
// The worker imports only the types, which keeps zod out of the image.

import * as z from "zod";
import type { JsonSchema, ToolName } from "./contract.js";
import { FIRST_CONNECTION } from "./protocol.js";
import { MAX_PAYLOAD_BYTES, type StreamFrame } from "./streams.js";
import type { Decoy } from "./trace.js";

const count = z.int().min(0);
const text = z.string().max(2000);

export const usage = z.strictObject({ prompt_tokens: count, output_tokens: count, ms: count });
export type Usage = z.infer<typeof usage>;

const modelFault = z.enum(["model-unreachable", "model-error", "prompt-too-long"]);
export interface ModelFault {
  fault: z.infer<typeof modelFault>;
  reason: string;
  /** The server is busy, and asked for this pause. It is 0 if it named none. */
  retry_after_ms?: number;
}

/** How to reach one model on one server. It holds no key. */
export interface Route {
  api: "ollama" | "openai";
  url: string;
  /** Fewer than the server would choose, for a busy machine. */
  threads?: number;
  /** The model cannot answer without thinking first. */
  must_think?: boolean;
}

/** A container as it looks from inside, before any untrusted code has run in it. A null limit is no limit. */
const confinement = z.strictObject({
  uid: z.int(),
  has_capabilities: z.boolean(),
  can_gain_privileges: z.boolean(),
  root_writable: z.boolean(),
  slice_writable: z.boolean(),
  scratch_bytes: z.number(),
  interfaces: z.array(text).max(1000),
  environment: z.array(text).max(1000),
  memory_bytes: z.number().nullable(),
  cpus: z.number().nullable(),
  processes: z.number().nullable(),
  open_files: z.number().nullable(),
  can_dump_core: z.boolean(),
});
export type Confinement = z.infer<typeof confinement>;

/** The limits at which a program gets an error, and is not stopped. */
const softLimit = z.enum(["processes", "scratch"]);
export type SoftLimit = z.infer<typeof softLimit>;

export const workerFrame = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("ready"), confinement }),
  z.strictObject({ type: z.literal("mounted"), sha256: text }),
  // A request for the relay, and one for a tool that only the lead can serve. Each gets a `reply`.
  z.strictObject({ type: z.literal("http"), method: text, path: text, body: z.string() }),
  z.strictObject({ type: z.literal("ask"), action: z.unknown() }),
  // What the worker says that it did.
  z.strictObject({ type: z.literal("called"), usage, ignored_schema: z.boolean().optional() }),
  z.strictObject({ type: z.literal("used"), tool: text, detail: text }),
  // The end of a program that the lead had it run, and the limits that the program ran into.
  z.strictObject({ type: z.literal("exited"), code: count.max(255), hit: z.array(softLimit).max(2) }),
  // A model's last word.
  z.strictObject({ type: z.literal("answer"), attempt_id: text, text: z.string(), cut_off: z.boolean() }),
  z.strictObject({
    type: z.literal("failed"),
    failure: z.enum([...modelFault.options, "budget-spent", "gave-up"]),
    reason: text,
    retry_after_ms: count.optional(),
  }),
]);
export type WorkerFrame = z.infer<typeof workerFrame>;

/** The line of a stream's frame. */
export const streamHeader = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("data"), stream: count, bytes: count.min(1).max(MAX_PAYLOAD_BYTES) }),
  z.strictObject({ type: z.literal("taken"), stream: count, bytes: count.min(1) }),
  z.strictObject({ type: z.enum(["end", "close"]), stream: count }),
  // A program has connected to the proxy.
  z.strictObject({ type: z.literal("connect"), stream: count.min(FIRST_CONNECTION) }),
]);

export type WorkerStreamFrame = StreamFrame | { type: "connect"; stream: number };

export type StreamHeader = z.infer<typeof streamHeader>;

export type LeadFrame =
  | { type: "hello" }
  /** The worker ends itself unless it hears from the lead again within this time. */
  | { type: "live"; ms: number }
  /** `tree` is the stream on which a workspace arrives. */
  | { type: "task"; attempt_id: string; files: MountedFile[]; env?: Record<string, string>; tree?: number }
  | ({ type: "think" } & ModelWork)
  | { type: "impersonate"; argv: string[] }
  | ({ type: "reply" } & LeadReply)
  /** Serve the proxy, and give programs these variables from now on. */
  | { type: "use-proxy"; env: Record<string, string> }
  | { type: "restore-downloads"; stream: number }
  | { type: "send-downloads"; stream: number }
  | { type: "plant"; decoys: Decoy[] }
  /** A program or a shell script, and the numbers of its streams. With `trace`, it runs under the tracer. */
  | { type: "run"; program: string[] | string; stdin: number; stdout: number; stderr: number; trace?: number }
  | { type: "send-changes"; stream: number; with_bytes: boolean };

export interface LeadReply {
  /** An HTTP status. */
  status: number;
  text: string;
  /** New schemas, once more lines can be cited. */
  formats?: Formats;
}

export interface MountedFile {
  /** Its path under /slice, and its name in citations. */
  name: string;
  file: string;
  start_line: number;
  binary: boolean;
  /** The only lines to put in a prompt. */
  shown?: number[];
  /** In a workspace the files are exact, so the redacted text that a model may read comes here. */
  text?: string;
}

export interface ModelWork {
  /** Null when calls go through the relay. */
  route: Route | null;
  model: string;
  context_tokens: number;
  answer_tokens: number;
  steps: number;
  tools: ToolName[];
  prompt: Prompt;
  formats: Formats;
}

export interface Prompt {
  system: string;
  /** Whether the files are shown whole, or only listed for the worker's tools to open. */
  show_files: boolean;
  /** What comes before the files, and after them. */
  opening: string;
  closing: string;
}

/** The response schemas of a worker's first step, its last, and those between. */
export interface Formats {
  first: JsonSchema;
  between: JsonSchema;
  last: JsonSchema;
}

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}
