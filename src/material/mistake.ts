import type * as z from "zod";
import { PortholeError } from "../contract/errors.js";

interface Mistake {
  path: readonly PropertyKey[];
  message: string;
}

/** What is wrong with a job or a configuration, by its place in the data. A file's reader adds the lines. */
export class Mistakes extends PortholeError {
  constructor(
    readonly mistakes: readonly Mistake[],
    locate: (path: readonly PropertyKey[]) => string = () => "",
    remedy = "Correct it. docs/jobs.md describes every field.",
  ) {
    const lines = mistakes.slice(0, 10).map(({ path, message }) => {
      const field = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
      return [locate(path), field.replace(/^\./, ""), message].filter(Boolean).join(": ");
    });
    super("usage", lines.join("\n"), remedy);
  }
}

export function parseOrThrow<Schema extends z.ZodType>(schema: Schema, data: unknown): z.output<Schema> {
  const parsed = schema.safeParse(data, { error: plainWords });
  if (parsed.success) return parsed.data;
  throw new Mistakes(
    parsed.error.issues.flatMap((issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => ({ path: [...issue.path, key], message: noSuchField(key) }))
        : [issue],
    ),
  );
}

/** Undefined leaves zod's own words. */
function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  const oneOf = (values: readonly unknown[]) => `Give one of ${values.join(", ")}`;
  if (issue.input === undefined) return "This field is required";
  if (issue.input === null && issue.code === "invalid_type") return "This has no value. Give it one, or remove it";
  if (issue.code === "invalid_value") return oneOf(issue.values);
  if (issue.code === "invalid_union" && Array.isArray(issue.options)) return oneOf(issue.options);
  if (issue.code === "too_big" && issue.origin === "number") return `Give at most ${issue.maximum}`;
  if (issue.code !== "too_small") return undefined;
  if (issue.origin !== "number") return "This cannot be empty";
  return `Give ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
}

function noSuchField(key: string): string {
  const usual = key.replace(/-|(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  return `There is no such field${usual === key ? "" : `; names are written like ${usual}`}`;
}
