import * as z from "zod";
import type { JsonSchema } from "../contract/contract.js";
import { messageOf } from "../contract/errors.js";
import { SEVERITIES } from "../contract/severity.js";
import { lineRange } from "../contract/slice.js";
import { withinTime } from "../host/time-limit.js";
import { endlessReference } from "./schema-loops.js";

/** The shape that a worker owes: as JSON Schema for the model and the record, and as a function for the host. */
export interface Output {
  schema: JsonSchema;
  parse(value: unknown): Parsed | Promise<Parsed>;
}

type Parsed = { value: unknown } | { problem: string };

const CHECK_LIMIT_MS = 1000;
const TOO_SLOW = {
  problem: `checking it took over ${CHECK_LIMIT_MS / 1000} s, as when a pattern backtracks on a text that it does not fit`,
};

/** A schema's pattern runs on an untrusted answer. One that cannot be checked in time is not accepted. */
function boundedFor(schema: JsonSchema, parse: Output["parse"]): Output {
  if (!JSON.stringify(schema).includes('"pattern')) return { schema, parse };
  return { schema, parse: (value) => withinTime(CHECK_LIMIT_MS, () => parse(value))?.value ?? TOO_SLOW };
}

export function outputFromZod(type: z.core.$ZodType): Output {
  const { $schema: _, ...schema } = z.toJSONSchema(type, { io: "input", unrepresentable: "any" });
  return boundedFor(schema, async (value) => {
    // A user's refinement may throw on a value that it did not expect.
    const parsed = await z.safeParseAsync(type, value).catch(messageOf);
    if (typeof parsed === "string") return { problem: parsed };
    if (parsed.success) return { value: parsed.data };
    return { problem: word(parsed.error.issues.map(({ path, message }) => [path.join("."), message])) };
  });
}

/** Throws if `schema` is not a JSON Schema that can be checked. */
export async function outputFromJsonSchema(schema: JsonSchema): Promise<Output> {
  const { Ajv2020 } = (await import("ajv/dist/2020.js")).default;
  const { $schema: _, ...draftless } = schema;
  if (schema.$async) throw new Error("$async is not supported; remove it");
  const loop = endlessReference(draftless);
  if (loop !== undefined) throw new Error(`the reference "${loop}" leads back to itself, so no check would end`);
  // Strict mode reports a misspelt keyword, which would otherwise check nothing.
  const ajv = new Ajv2020({
    strict: false,
    strictSchema: true,
    validateFormats: false,
    meta: false,
    validateSchema: false,
  });
  const validate = ajv.compile(draftless);
  return boundedFor(draftless, (value) => {
    if (validate(value)) return { value };
    const errors = (validate.errors ?? []).map(({ instancePath, message, params }): [string, string] => [
      instancePath.slice(1).replaceAll("/", "."),
      `${message}${params.allowedValues ? `: ${params.allowedValues.join(", ")}` : ""}`,
    ]);
    return { problem: word(errors) };
  });
}

function word(problems: [path: string, message: string][]): string {
  const worded = problems.slice(0, 3).map(([path, message]) => (path ? `${path}: ${message}` : message));
  return worded.join("; ");
}

/** Evidence comes first, so that a model has chosen its lines before it says what they mean. */
const claim = {
  evidence: z.array(z.string()),
  finding: z.string(),
  severity: z.enum(SEVERITIES, {
    error: ({ input }) => `unknown severity ${JSON.stringify(input)}; it must be one of ${SEVERITIES.join(", ")}`,
  }),
};

/** The outputs that a job can ask for by name. */
export const NAMED_OUTPUTS = {
  finding: z.object({ slice_id: z.string(), ...claim }),
  findings: z.object({ findings: z.array(z.object(claim)) }),
  answer: z.object({ evidence: claim.evidence, answer: z.string().min(1) }),
};

/** A model is not asked for one: a rule is part of a fingerprint, and a model would word it anew each time. */
const rule = z.unknown().optional();

/** The same, for a command. */
export const COMMAND_OUTPUTS = {
  finding: NAMED_OUTPUTS.finding.extend({ rule }),
  findings: z.object({ findings: z.array(z.object({ ...claim, rule })) }),
  answer: NAMED_OUTPUTS.answer,
  /** What the host makes of the SARIF. */
  sarif: z.object({
    findings: z.array(z.object({ ...claim, rule: z.string(), help: z.string().optional() })),
    /** What the host could not place, and what the tool says that it missed. `severity` is the worst that it may hide. */
    unchecked: z
      .array(
        z.object({ file: z.string(), lines: lineRange.optional(), reason: z.string(), severity: z.enum(SEVERITIES) }),
      )
      .optional(),
    /** The files that the tool shows that it read, if it lists them. */
    read: z.array(z.string()).optional(),
  }),
};
