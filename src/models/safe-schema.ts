import type { JsonSchema } from "../contract/contract.js";
import { isRecord } from "../contract/json.js";

const MAX_DEPTH = 8;
const MAX_NODES = 500;
const MAX_ENUM = 500;

/** The largest value of each keyword that Ollama's grammar is known to take. */
const BOUNDS = { minLength: 100, maxLength: 1000, minItems: 20, maxItems: 100 } as const;

const TYPES = new Set<unknown>(["object", "array", "string", "integer", "number", "boolean", "null"]);

/** To llama.cpp's grammar, `{}` means any object. This means any value. */
const ANY = { anyOf: ["object", "array", "string", "number", "boolean", "null"].map((type) => ({ type })) };

/**
 * A looser schema that cannot crash the model's runner, as a pattern or a large `maxLength` does. It is built from
 * the keywords known to be safe, and only guides the model: the host validates against the full schema.
 */
export function safeSchema(root: JsonSchema): JsonSchema {
  let nodes = 0;

  function convert(node: unknown, depth: number): JsonSchema {
    if (!isRecord(node) || depth > MAX_DEPTH || ++nodes > MAX_NODES) return ANY;
    const below = (child: unknown) => convert(child, depth + 1);
    if (typeof node.$ref === "string") return below(resolve(root, node.$ref));
    if ("const" in node) return { enum: [node.const] };
    if (Array.isArray(node.enum) && node.enum.length > 0 && node.enum.length <= MAX_ENUM) {
      return { ...(TYPES.has(node.type) && { type: node.type }), enum: node.enum };
    }
    if (Array.isArray(node.type)) return { anyOf: node.type.map((type) => below({ ...node, type })) };

    const type = node.type ?? (node.properties ? "object" : undefined);
    const choices = node.anyOf ?? node.oneOf;
    if (!node.properties && Array.isArray(choices)) return { anyOf: choices.map(below) };
    if (type === "object" && isRecord(node.properties)) {
      const properties = Object.entries(node.properties).map(([name, child]) => [name, below(child)] as const);
      const required = Array.isArray(node.required) ? node.required : [];
      return {
        type,
        properties: Object.fromEntries(properties),
        required: properties.map(([name]) => name).filter((name) => required.includes(name)),
      };
    }
    if (type === "array") return { type, items: below(node.items), ...bounds(node, "minItems", "maxItems") };
    if (type === "string") return { type, ...bounds(node, "minLength", "maxLength") };
    if (type === "integer") return { type, ...range(node) };
    return TYPES.has(type) ? { type } : ANY;
  }

  return convert(root, 0);
}

function bounds(node: JsonSchema, ...keywords: (keyof typeof BOUNDS)[]): JsonSchema {
  const safe = keywords.filter(
    (keyword) => Number.isInteger(node[keyword]) && Number(node[keyword]) <= BOUNDS[keyword],
  );
  return Object.fromEntries(safe.map((keyword) => [keyword, node[keyword]]));
}

function range(node: JsonSchema): JsonSchema {
  const safe = ["minimum", "maximum"].filter((end) => Number.isInteger(node[end]) && Math.abs(Number(node[end])) < 1e9);
  return Object.fromEntries(safe.map((end) => [end, node[end]]));
}

function resolve(root: JsonSchema, ref: string): unknown {
  const [start, ...path] = ref.split("/");
  return path.reduce<unknown>(
    (node, key) => (isRecord(node) ? node[key] : undefined),
    start === "#" ? root : undefined,
  );
}
