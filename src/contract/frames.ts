// What the lead and a worker say to each other: one JSON object a line, on the container's stdin and stdout.
// The worker imports only the types, which keeps zod out of the image.
import * as z from "zod";
import type { JsonSchema, ToolName } from "./contract.js";

const count = z.int().min(0);
const text = z.string().max(2000);

export const usage = z.strictObject({ prompt_tokens: count, output_tokens: count, ms: count });
export type Usage = z.infer<typeof usage>;

const modelFault = z.enum(["model-unreachable", "model-error", "prompt-too-long"]);
export interface ModelFault {
  fault: z.infer<typeof modelFault>;
  reason: string;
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
});
export type Confinement = z.infer<typeof confinement>;

export const workerFrame = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("ready"), confinement }),
  z.strictObject({ type: z.literal("mounted"), sha256: text }),
  // A request for the relay, and one for a tool that only the lead can serve. Each gets a `reply`.
  z.strictObject({ type: z.literal("http"), method: text, path: text, body: z.string() }),
  z.strictObject({ type: z.literal("ask"), action: z.unknown() }),
  // What the worker says that it did.
  z.strictObject({ type: z.literal("called"), usage }),
  z.strictObject({ type: z.literal("used"), tool: text, detail: text }),
  // Its last word.
  z.strictObject({ type: z.literal("answer"), attempt_id: text, text: z.string(), cut_off: z.boolean() }),
  z.strictObject({
    type: z.literal("failed"),
    failure: z.enum([...modelFault.options, "budget-spent", "gave-up", "command-failed"]),
    reason: text,
  }),
]);
export type WorkerFrame = z.infer<typeof workerFrame>;

export type LeadFrame =
  | { type: "hello" }
  /** The worker ends itself unless it hears from the lead again within this time. */
  | { type: "live"; ms: number }
  | { type: "task"; attempt_id: string; files: MountedFile[]; work: Work }
  | ({ type: "reply" } & LeadReply);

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
}

export type Work =
  ModelWork | { kind: "command"; argv: string[]; stdin: string } | { kind: "impostor"; argv: string[] };

export interface ModelWork {
  kind: "model";
  /** Null when calls go through the relay. */
  endpoint: string | null;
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
