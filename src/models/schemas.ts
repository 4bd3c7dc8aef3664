// The parts that response schemas are built from.
import type { JsonSchema } from "../contract/contract.js";

/** Beyond this many choices a grammar gets slow, and the validator alone keeps the worker honest. */
const MAX_CHOICES = 400;

export function object(required: Record<string, JsonSchema>, optional: Record<string, JsonSchema> = {}): JsonSchema {
  return { type: "object", properties: { ...required, ...optional }, required: Object.keys(required) };
}

export function choice(values: readonly string[]): JsonSchema {
  return values.length > 0 && values.length <= MAX_CHOICES ? { type: "string", enum: values } : text(300);
}

export function text(maxLength: number): JsonSchema {
  return { type: "string", maxLength };
}
