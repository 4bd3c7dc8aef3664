import { isDeepStrictEqual } from "node:util";
import type { JsonSchema } from "../../contract/contract.js";
import { isRecord } from "../../contract/json.js";
import {
  COMMAND_OUTPUTS,
  NAMED_OUTPUTS,
  type Output,
  outputFromJsonSchema,
  outputFromZod,
} from "../../validator/output.js";

export interface StoredOutput extends Output {
  /** It may stand for a zod type, whose refinements and transforms a JSON Schema does not hold. */
  mayBeCode?: boolean;
}

export const ANYTHING: Output = { schema: {}, parse: (value) => ({ value }) };

/** Makes the outputs of a run again from the schemas in its contracts. */
export class StoredOutputs {
  readonly #named = [...Object.values(NAMED_OUTPUTS), ...Object.values(COMMAND_OUTPUTS)].map(outputFromZod);
  readonly #compiled = new Map<string, Output | undefined>();

  constructor(private readonly hasCode: boolean) {}

  /** Undefined for a schema that cannot be used. `isHelper` is for a worker that the lead made, such as a reviewer. */
  async of(schema: JsonSchema, isHelper: boolean): Promise<StoredOutput | undefined> {
    const named = this.#named.find((output) => isDeepStrictEqual(output.schema, schema));
    if (named) return { ...named, mayBeCode: this.hasCode && !isHelper };
    const key = JSON.stringify(schema);
    if (!this.#compiled.has(key)) this.#compiled.set(key, await outputFromJsonSchema(schema).catch(() => undefined));
    const output = this.#compiled.get(key);
    if (isHelper) return output && { schema, parse: (value) => output.parse(withoutExtras(value, schema)) };
    return this.hasCode ? { ...(output ?? ANYTHING), mayBeCode: true } : output;
  }
}

/** A helper's output is a flat zod object, which drops the fields that it does not know. */
function withoutExtras(value: unknown, { properties }: JsonSchema): unknown {
  if (!isRecord(value) || !isRecord(properties)) return value;
  return Object.fromEntries(Object.entries(value).filter(([name]) => Object.hasOwn(properties, name)));
}
