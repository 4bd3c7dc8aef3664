// From flags, the environment and a configuration to a run's options.

import { dirname, resolve } from "node:path";
import * as z from "zod";
import { configuredReview, reviewConfiguration } from "../apps/review/configuration.js";
import type { ReviewOptions } from "../apps/review/index.js";
import { loadSemgrepRules } from "../apps/review/rules.js";
import { PortholeError } from "../contract/errors.js";
import { readDocument, readText } from "../material/document.js";
import { parseOrThrow } from "../material/mistake.js";
import { DECLARATIONS, type GivenOptions, spelt } from "../options/declarations.js";
import { configShape } from "../options/schemas.js";
import { namesServer, nested, type Options } from "../options/settings.js";

/** The flags that become a run's options. `suppress` names files here. */
export type OptionFlags = GivenOptions & { config?: string };

/** Flags beat the environment, which beats the configuration. */
export async function optionsFrom(flags: OptionFlags, env: NodeJS.ProcessEnv = process.env): Promise<Options> {
  const config = flags.config === undefined ? {} : await readConfig(flags.config);
  const configured = namesServer(flags) ? { ...config, ollama: undefined, openai: undefined } : config;
  const chosen = DECLARATIONS.map(([name, { variable, default: usual }]) => {
    // Commander sets a switch such as `cache` to true when --no-cache is not given.
    const flag = usual === true && flags[name] === true ? undefined : flags[name];
    return [name, flag ?? (variable && env[variable] ? undefined : configured[spelt(name, "_")])];
  });
  const suppress = flags.suppress && (await Promise.all(flags.suppress.map(readFingerprints))).flat();
  return nested({ ...Object.fromEntries(chosen), suppress });
}

export interface ReviewFlags extends Pick<ReviewOptions, "modelFindings" | "exclude"> {
  analysers?: string;
  run?: boolean;
  rules?: string[];
  excludeRule?: string[];
  config?: string;
}

/** Who takes part in a review and what is left out of it. The flags add to the configuration's lists. */
export async function reviewOptionsFrom(flags: ReviewFlags): Promise<ReviewOptions> {
  const { analysers, modelFindings, rules = [], exclude = [], excludeRule = [], config } = flags;
  const section = config === undefined ? {} : ((await readConfig(config)).review ?? {});
  const configured = await configuredReview(reviewConfiguration.parse(section), config ?? ".");
  return {
    analysers:
      analysers === "auto" || analysers === "none" ? analysers : analysers?.split(",").map((name) => name.trim()),
    modelFindings,
    run: flags.run,
    ownAnalysers: configured.ownAnalysers,
    semgrepRules: [...configured.semgrepRules, ...(await loadSemgrepRules(...rules))],
    exclude: [...configured.exclude, ...exclude],
    excludeRules: [...configured.excludeRules, ...excludeRule],
  };
}

async function readConfig(path: string): Promise<Record<string, unknown>> {
  const version = z.literal(1, "This porthole reads version 1; write `version: 1`");
  const schema = z.strictObject({ ...configShape(), version, review: reviewConfiguration.optional() });
  const remedy = "Correct it. docs/cli.md lists what a configuration may hold.";
  const config: Record<string, unknown> = await readDocument(path, (data) => parseOrThrow(schema, data), remedy);
  return typeof config.runs_dir === "string"
    ? { ...config, runs_dir: resolve(dirname(path), config.runs_dir) }
    : config;
}

/** One fingerprint a line. What follows it, or a #, is a comment. */
export async function readFingerprints(path: string): Promise<string[]> {
  return (await readText(path)).split("\n").flatMap((line, index) => {
    const word = line.trim().split(/[\s#]/)[0]?.toLowerCase();
    if (!word) return [];
    if (/^[0-9a-f]{16}$/.test(word)) return [word];
    throw new PortholeError(
      "usage",
      `${path}:${index + 1}: "${word}" is not a fingerprint.`,
      "Copy its 16 characters from the report.",
    );
  });
}
