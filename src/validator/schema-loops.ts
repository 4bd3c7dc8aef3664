import type { JsonSchema } from "../contract/contract.js";
import { isRecord } from "../contract/json.js";

/** Keywords whose schemas apply to the same value as their parent, and not to a part of it. */
const IN_PLACE = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
const REFERENCES = ["$ref", "$dynamicRef", "$recursiveRef"];

/**
 * A reference that leads back to itself without going into a property or an item, so that checking a value would
 * never end. A schema of a tree, whose children refer to the whole, has none.
 */
export function endlessReference(root: JsonSchema): string | undefined {
  const schemas = schemasIn(root);
  const [entered, cleared] = [new Set<unknown>(), new Set<unknown>()];

  function follow(schema: unknown, via?: string): string | undefined {
    if (!isRecord(schema) || cleared.has(schema)) return undefined;
    if (entered.has(schema)) return via;
    entered.add(schema);
    const dependent = isRecord(schema.dependentSchemas) ? Object.values(schema.dependentSchemas) : [];
    const parts = [...IN_PLACE.flatMap((keyword) => schema[keyword] ?? []), ...dependent];
    const references = REFERENCES.map((keyword) => schema[keyword]).filter((value) => typeof value === "string");
    const loops = [
      ...parts.map((part) => follow(part, via)),
      ...references.map((reference) => follow(targetOf(reference, root, schemas), reference)),
    ];
    cleared.add(schema);
    return loops.find((loop) => loop !== undefined);
  }

  return schemas.map((schema) => follow(schema)).find((loop) => loop !== undefined);
}

function schemasIn(node: unknown): JsonSchema[] {
  if (Array.isArray(node)) return node.flatMap(schemasIn);
  return isRecord(node) ? [node, ...Object.values(node).flatMap(schemasIn)] : [];
}

function targetOf(reference: string, root: JsonSchema, schemas: readonly JsonSchema[]): unknown {
  const [id, fragment = ""] = reference.split("#");
  const base = id ? schemas.find(({ $id }) => $id === id) : root;
  const [anchor, ...path] = fragment.replace(/^\/$/, "").split("/");
  if (anchor) return schemas.find((schema) => schema.$anchor === anchor || schema.$dynamicAnchor === anchor);
  const keys = path.map((key) => decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~"));
  return keys.reduce<unknown>((node, key) => Object(node)[key], base);
}
