// What the declarations allow from each source of options.
import * as z from "zod";
import { DECLARATIONS, type Declaration, spelt } from "./declarations.js";
import type { ValueKind } from "./values.js";

const text = z.string().min(1);

export function libraryShape(): Record<string, z.ZodType> {
  const fields = DECLARATIONS.map(([name, option]) => {
    const schema = schemaOf(option.value);
    return [name, "default" in option ? schema.default(() => structuredClone(option.default)) : schema.optional()];
  });
  return Object.fromEntries(fields);
}

/** By the keys of a configuration file, where one text may stand for a list of one. */
export function configShape(): Record<string, z.ZodType> {
  const fields = DECLARATIONS.filter(([, { from }]) => from.includes("config")).map(([name, option]) => {
    const schema = withoutWeakening(name, option);
    const lenient = option.value.is === "texts" ? z.union([text.transform((one) => [one]), schema]) : schema;
    return [spelt(name, "_"), lenient.optional()];
  });
  return Object.fromEntries(fields);
}

function withoutWeakening(name: string, { value, weakens }: Declaration): z.ZodType {
  if (value.is !== "choice" || weakens === undefined) return schemaOf(value);
  const safe = value.of.filter((choice) => choice !== weakens);
  const choices = safe.map((choice) => `"${choice}"`).join(" or ");
  return z.enum(safe, `Give ${choices}. Only the flag --${spelt(name, "-")} ${weakens} may weaken the isolation`);
}

function schemaOf(value: ValueKind): z.ZodType {
  switch (value.is) {
    case "switch":
      return z.boolean();
    case "text":
      return text;
    case "texts":
      return z.array(text);
    case "count":
      return z
        .int()
        .min(value.least)
        .max(value.most ?? Number.MAX_SAFE_INTEGER);
    case "choice":
      return z.enum(value.of);
    case "choices":
      return z.array(z.enum(value.of));
  }
}
