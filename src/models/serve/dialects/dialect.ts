import { randomBytes } from "node:crypto";
import * as z from "zod";
import { isRecord, parseJson } from "../../../contract/json.js";
import type { Completion, Conversation, JsonObject, Refusal } from "../conversation.js";

/** One maker's protocol, as a client speaks it. */
export interface Dialect {
  request: z.ZodType<{ conversation: Conversation; stream: boolean }>;
  reply(completion: Completion, model: string): JsonObject;
  error(refusal: Refusal): JsonObject;
  stream(model: string): ReplyStream;
}

/** Each method gives the next bytes of a streamed reply. Text comes as it is written, and tool calls at the end. */
export interface ReplyStream {
  contentType: string;
  start(): string;
  text(piece: string): string;
  end(completion: Completion): string;
  fail(refusal: Refusal): string;
}

export const ONLY_TEXT = "only text is passed on, and no image, file or address";
export const ONLY_FUNCTIONS = "only functions that the client runs itself are allowed, and no tool of the server's";

/** Clients send null for what they leave out. */
export function optional<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return schema.nullish().transform((value) => value ?? undefined);
}

/** A field that is refused rather than dropped, since the client would take the answer for what it is not. */
export function absent(why: string): z.ZodType {
  const isEmpty = (value: unknown) => !value || (Array.isArray(value) && value.length === 0);
  return z.unknown().refine(isEmpty, why).optional();
}

/** A string, or a list of parts of these types. */
export function textOf(...types: [string, ...string[]]): z.ZodType<string> {
  const parts = z.array(z.object({ type: z.enum(types, ONLY_TEXT), text: z.string() }));
  return z.preprocess(
    (content) => (typeof content === "string" ? [{ type: types[0], text: content }] : (content ?? [])),
    parts.transform((all) => all.map(({ text }) => text).join("\n")),
  );
}

export const jsonObject: z.ZodType<JsonObject> = z.record(z.string(), z.unknown());

/** Some servers fetch what a `$ref` names. */
export const jsonSchema: z.ZodType<JsonObject> = jsonObject.refine(
  (schema) => !/"\$(ref|dynamicRef)":"(?!#)/.test(JSON.stringify(schema)),
  "a $ref may only point into its own schema",
);

export const argumentsText: z.ZodType<JsonObject> = z.string().transform(argumentsIn);

/** What is not a JSON object becomes no arguments, which the tool will object to. */
export function argumentsIn(text: string): JsonObject {
  const json = parseJson(text);
  return "value" in json && isRecord(json.value) ? json.value : {};
}

export const functionFields = {
  name: z.string().min(1),
  description: optional(z.string()),
  parameters: optional(jsonSchema).transform((schema) => schema ?? { type: "object", properties: {} }),
};

export const samplingFields = {
  temperature: optional(z.number().min(0).max(2)),
  top_p: optional(z.number().min(0).max(1)),
};

export const tokenCount: z.ZodType<number | undefined> = optional(z.int().positive());

export const stopTexts: z.ZodType<string[] | undefined> = optional(
  z.union([z.string().transform((text) => [text]), z.array(z.string())]),
);

export function newId(prefix: string): string {
  return `${prefix}${randomBytes(12).toString("hex")}`;
}

export function nowSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

/** A server-sent event that is named for its type. */
export function namedEvent(type: string, fields: JsonObject): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}
