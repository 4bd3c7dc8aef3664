// The part of a configuration that adds to a review.
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { workerSchema } from "../../jobs/schema.js";
import { readDocument } from "../../material/document.js";
import { parseOrThrow } from "../../material/mistake.js";
import type { ReviewOptions } from "./index.js";

const analyser = workerSchema
  .pick({ name: true, command: true, image: true, match: true, env: true, exit_codes: true, budget: true })
  .required({ command: true });

export const reviewConfiguration = z.strictObject({
  analysers: z.array(analyser).default([]),
  /** Files, relative to the configuration. */
  semgrep_rules: z.array(z.string().min(1)).default([]),
});

const rulesFile = z.object({
  rules: z.array(z.looseObject({ id: z.string(), languages: z.array(z.string()) })).min(1),
});

/** `path` is the configuration's own. */
export async function configuredReview(
  { analysers, semgrep_rules }: z.output<typeof reviewConfiguration>,
  path: string,
): Promise<Pick<ReviewOptions, "ownAnalysers" | "semgrepRules">> {
  const remedy = "Correct it. Semgrep's manual describes a file of rules.";
  const read = (file: string) =>
    readDocument(resolve(dirname(path), file), (data) => parseOrThrow(rulesFile, data), remedy);
  return { ownAnalysers: analysers, semgrepRules: await Promise.all(semgrep_rules.map(read)) };
}
