// What the lead and a worker say to each other: one JSON object a line, on the container's stdin and stdout.
// The bytes of a stream's `data` frame follow its line as they are.
// The worker imports only the types, which keeps zod out of the image.

import * as z from "zod";
import type { JsonSchema, ToolName } from "./contract.js";
import { MAX_PAYLOAD_BYTES, type StreamFrame } from "./streams.js";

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

/** The limits that a command can run into while its container goes on. */
const limit = z.enum(["memory", "processes", "scratch"]);
export type Limit = z.infer<typeof limit>;

/** The end of a command: its code as a shell gives it, and the limits that were reached while it ran. */
const commandExit = z.strictObject({ code: count.max(255), hit: z.array(limit).max(3) });
export type CommandExit = z.infer<typeof commandExit>;

/** The one reply to an order. */
export const done = z.strictObject({
  type: z.literal("done"),
  id: count,
  exit: commandExit.optional(),
  /** Why it could not be carried out. */
  error: text.optional(),
});
export type Done = z.infer<typeof done>;

export const workerFrame = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("ready"), confinement }),
  z.strictObject({ type: z.literal("mounted"), sha256: text }),
  z.strictObject({ type: z.literal("leaving") }),
  // A request for the relay, and one for a tool that only the lead can serve. Each gets a `reply`.
  z.strictObject({ type: z.literal("http"), method: text, path: text, body: z.string() }),
  z.strictObject({ type: z.literal("ask"), action: z.unknown() }),
  // What the worker says that it did.
  z.strictObject({ type: z.literal("called"), usage, ignored_schema: z.boolean().optional() }),
  z.strictObject({ type: z.literal("used"), tool: text, detail: text }),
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
  // A program has connected to an `address:port` on which the lead listens.
  z.strictObject({ type: z.literal("connect"), stream: count, to: text }),
]);

export type WorkerStreamFrame = StreamFrame | { type: "connect"; stream: number; to: string };

export type StreamHeader = z.infer<typeof streamHeader>;

/** What the lead says and expects no `done` for. */
export type Notice =
  | { type: "hello" }
  /** The worker ends itself unless it hears from the lead again within this time. */
  | { type: "live"; ms: number }
  /** All that came before the worker's `leaving` has arrived. */
  | { type: "leave" }
  /** `tree` is the stream on which a workspace arrives. */
  | { type: "task"; attempt_id: string; files: MountedFile[]; env?: Record<string, string>; tree?: number }
  | ({ type: "think" } & ModelWork)
  | { type: "impersonate"; argv: string[] }
  | ({ type: "reply" } & LeadReply)
  /** Variables for all later commands. The task's own beat them. */
  | { type: "set-env"; env: Record<string, string> }
  | { type: "kill"; command: number }
  | { type: "stop-listening"; port: number; address: string }
  /** Join this stream to a port of the container's loopback. */
  | { type: "dial"; port: number; stream: number };

/** What the lead has a worker do. Orders are carried out side by side, and each gets a `done` with its id. */
export type Order =
  | RunOrder
  | { type: "kill-all" }
  | { type: "listen"; port: number; address: string }
  | { type: "read"; path: string; stream: number }
  | { type: "write"; path: string; stream: number; bytes: number; mode?: number }
  | { type: "send-changes"; stream: number; with_bytes: boolean }
  | AddTreeOrder
  /** These are never listed as changes. */
  | { type: "overlook"; paths: string[] }
  /** What an install has done is no change. With `stream`, it is sent as an archive. `whole` are its own folders. */
  | { type: "settle"; whole: string[]; stream?: number }
  /** Restores such an archive, from a stream or from a file under /slice. It may replace `overwrite`. */
  | { type: "unpack"; from: number | string; overwrite: "all" | string[] };

/** The part of the tree that was held back while hosts were open. */
export interface AddTreeOrder {
  type: "add-tree";
  stream: number;
  sha256: string;
  /** Its outermost paths, and those of them at which something else has stood in. */
  roots: string[];
  stand_ins: string[];
}

export interface RunOrder {
  type: "run";
  /** Its number, by which it can be killed. */
  command: number;
  /** A program and its arguments, or a shell script. */
  program: string[] | string;
  cwd?: string;
  env?: Record<string, string>;
  /** With `trace`, it runs under the tracer. */
  streams: { stdin?: number; stdout: number; stderr: number; trace?: number };
}

export type LeadFrame = Notice | (Order & { id: number });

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
