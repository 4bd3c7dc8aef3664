// What a caller can ask for. No argument reaches a run's options, so models, endpoints and isolation stay the operator's.

import { resolve } from "node:path";
import type { Readable } from "node:stream";
import * as z from "zod";
import { type ReviewOptions, reviewJob } from "../apps/review/index.js";
import { triageJob } from "../apps/triage/index.js";
import { PortholeError } from "../contract/errors.js";
import { clip } from "../contract/text.js";
import type { JobDefinition } from "../jobs/definition.js";
import { STDIN } from "../material/find.js";
import type { Roots } from "./roots.js";

export interface Tool<Input extends { parent_run_id?: string } = { parent_run_id?: string }> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** Whether the workers' own results are worth giving beside the findings. */
  givesResults: boolean;
  job(input: Input): JobDefinition;
  stdin?(input: Input): Readable | undefined;
}

export const text = z.string().min(1).max(4096);
const paths = z.array(text).min(1).max(1000);
export const parent_run_id = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe("Your own run's id, to record as the parent.");

/** `review` is the operator's choice of analysers, and of what the model's findings do. */
export function toolsFor(
  roots: Roots,
  jobs: readonly JobDefinition[],
  {
    review = {},
    install = false,
    others = [],
  }: { review?: ReviewOptions; install?: boolean; others?: readonly Tool[] } = {},
): Tool[] {
  return [triageTool(roots), reviewTool(roots, review, install), ...others, ...jobs.map((job) => jobTool(roots, job))];
}

function triageTool(roots: Roots): Tool {
  const input = z.strictObject({
    paths: paths.describe(`Log files, folders or globs. ${where(roots)}`),
    baseline: text
      .optional()
      .describe("A file or folder of a passing run or a healthy period, to rank by what differs."),
    since: text.optional().describe("Skip lines before this time, such as 2026-03-01T10:00Z or 2h."),
    until: text.optional().describe("Skip lines after this time."),
    timezone: text.optional().describe("The zone of times that name none, such as Europe/Berlin. The default is UTC."),
    parent_run_id,
  });
  return tool({
    name: "triage",
    description:
      "Explain an incident or a failed build from logs of any size. Gives a summary, and findings with the lines that they cite.",
    input,
    givesResults: false,
    job: ({ paths, baseline, since, until, timezone }) => ({
      ...triageJob({ paths, baseline, since, until, timezone }),
      directory: roots.first,
    }),
  });
}

/** An install opens the sandbox to the registries, which is for the operator to allow. */
function reviewTool(roots: Roots, options: ReviewOptions, mayInstall: boolean): Tool {
  const isAllowed = mayInstall || Boolean(options.run);
  const runNote = isAllowed ? `The default is ${Boolean(options.run)}.` : "The operator has not allowed it.";
  const input = z.strictObject({
    diff: text.optional().describe("Review the commits since the merge base with this git ref, such as origin/main."),
    paths: paths
      .optional()
      .describe("Files, folders or globs, relative to `directory`. With `diff`, they narrow the change."),
    directory: text.optional().describe(`The checkout or folder to review. ${where(roots)}`),
    run: z
      .boolean()
      .optional()
      .describe(`Also install and test both sides of \`diff\`, and report what only the change does. ${runNote}`),
    parent_run_id,
  });
  return tool({
    name: "review",
    description:
      "Review a committed change, or whole files, for injection, secrets, broken access control and supply-chain risk. Nothing in the code is run, unless `run` says so.",
    input,
    givesResults: false,
    job({ diff, paths, directory = ".", run = diff !== undefined && Boolean(options.run) }) {
      if (run && !isAllowed) {
        const remedy = "Ask the operator to start `porthole mcp` with --run or --install.";
        throw new PortholeError("usage", "This server may not install a project.", remedy);
      }
      return reviewJob({ ...options, diff, paths, run, directory: resolve(roots.first, directory) });
    },
  });
}

function jobTool(roots: Roots, job: JobDefinition): Tool {
  const { name = "job", inputs, workers } = job;
  const duties = workers.map(({ name, task, role }) => `${name} (${clip(task ?? role ?? "a command", 200)})`);
  const instead = `Files, folders or globs to read in place of ${inputs.join(", ") || "the job's own"}.`;
  return tool({
    name,
    description: `Run the operator's job "${name}". Its workers: ${duties.join("; ")}.`,
    input: z.strictObject({ paths: paths.optional().describe(`${instead} ${where(roots)}`), parent_run_id }),
    givesResults: true,
    job: ({ paths }) => ({
      ...job,
      inputs: paths?.map((path) => (path === STDIN ? path : resolve(roots.first, path))) ?? inputs,
    }),
  });
}

/** Types `job` by `input`. */
export function tool<Input extends { parent_run_id?: string }>(typed: Tool<Input>): Tool {
  return typed;
}

export function where({ first, all }: Roots): string {
  return `Relative to ${first}, and under ${all.join(" or ")}.`;
}
