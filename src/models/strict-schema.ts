// OpenAI's own API takes only an object at a schema's root, and enforces a schema only in its "strict" subset.
import type { JsonSchema } from "../contract/contract.js";
import { isRecord, parseJson } from "../contract/json.js";

const WRAPPER = "reply";

export function withObjectRoot(schema: JsonSchema): JsonSchema {
  if (schema.type === "object") return schema;
  return { type: "object", properties: { [WRAPPER]: schema }, required: [WRAPPER] };
}

/** Every object is closed and every property required, so one that was optional may be null instead. */
export function strictSchema({ minLength: _min, maxLength: _max, ...node }: JsonSchema): JsonSchema {
  const below = (child: unknown) => strictSchema(isRecord(child) ? child : {});
  if (Array.isArray(node.anyOf)) return { anyOf: node.anyOf.map(below) };
  if (Array.isArray(node.enum)) {
    const types = [...new Set(node.enum.map(typeOf))];
    return { type: types.length === 1 ? types[0] : types, ...node };
  }
  if (node.type === "array") return { ...node, items: below(node.items) };
  if (!isRecord(node.properties)) return node;
  const properties = Object.entries(node.properties).map(([name, child]) => [
    name,
    requires(node, name) ? below(child) : { anyOf: [below(child), { type: "null" }] },
  ]);
  const required = Object.keys(node.properties);
  return { ...node, properties: Object.fromEntries(properties), required, additionalProperties: false };
}

/** Turns an answer to either reshaped schema into one to `schema`. Any other text is left for the validator. */
export function restoreAnswer(text: string, schema: JsonSchema): string {
  const json = parseJson(text);
  if ("problem" in json) return text;
  const { value } = json;
  const wrapped = schema.type !== "object" && isRecord(value) && WRAPPER in value;
  return JSON.stringify(withoutStandIns(wrapped ? value[WRAPPER] : value, [schema]));
}

/** Drops each null that stands for a property left out. `schemas` are those that may apply to `value`. */
function withoutStandIns(value: unknown, schemas: unknown[]): unknown {
  const choices = schemas.flatMap(choicesOf);
  if (choices.length === 0) return value;
  if (Array.isArray(value)) {
    const items = choices.map(({ items }) => items);
    return value.map((item) => withoutStandIns(item, items));
  }
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).flatMap(([name, child]) => {
    const owners = choices.filter(({ properties }) => isRecord(properties) && Object.hasOwn(properties, name));
    if (child === null && owners.some((owner) => !requires(owner, name))) return [];
    const below = owners.map(({ properties }) => (properties as JsonSchema)[name]);
    return [[name, withoutStandIns(child, below)]];
  });
  return Object.fromEntries(entries);
}

function choicesOf(node: unknown): JsonSchema[] {
  if (!isRecord(node)) return [];
  return Array.isArray(node.anyOf) ? node.anyOf.flatMap(choicesOf) : [node];
}

function requires({ required }: JsonSchema, name: string): boolean {
  return Array.isArray(required) && required.includes(name);
}

function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}
