// The part of a configuration that adds to a review.
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { workerSchema } from "../../jobs/schema.js";
import type { ReviewOptions } from "./index.js";
import { loadSemgrepRules } from "./rules.js";

const analyser = workerSchema
  .pick({ name: true, command: true, image: true, match: true, env: true, exit_codes: true, budget: true })
  .required({ command: true });

const texts = z.array(z.string().min(1)).default([]);

export const reviewConfiguration = z.strictObject({
  analysers: z.array(analyser).default([]),
  /** Files and folders, relative to the configuration. */
  semgrep_rules: texts,
  exclude: texts,
  exclude_rules: texts,
});

/** `path` is the configuration's own. */
export async function configuredReview(
  { analysers, semgrep_rules, exclude, exclude_rules }: z.output<typeof reviewConfiguration>,
  path: string,
): Promise<Required<Pick<ReviewOptions, "ownAnalysers" | "semgrepRules" | "exclude" | "excludeRules">>> {
  const semgrepRules = await loadSemgrepRules(...semgrep_rules.map((rules) => resolve(dirname(path), rules)));
  return { ownAnalysers: analysers, semgrepRules, exclude, excludeRules: exclude_rules };
}
