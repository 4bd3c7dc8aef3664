import type * as z from "zod";
import { PortholeError } from "../contract/errors.js";

export interface Mistake {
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
  const parsed = schema.safeParse(data, {
    error: ({ input }) => (input === undefined ? "This field is required" : undefined),
  });
  if (parsed.success) return parsed.data;
  throw new Mistakes(
    parsed.error.issues.flatMap((issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => ({ path: [...issue.path, key], message: "There is no such field" }))
        : [issue],
    ),
  );
}
