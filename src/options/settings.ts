import { resolve } from "node:path";
import * as z from "zod";
import { PortholeError } from "../contract/errors.js";
import { SEVERITIES } from "../contract/severity.js";
import { isOn } from "../host/env.js";
import { parseEndpoint, withoutCredentials } from "../models/address.js";
import { DEFAULT_MODELS, type Models } from "../models/roles.js";
import { DEFAULT_RUNS_DIR } from "../runs/store.js";
import { GUARDS } from "../sandbox/sandbox.js";

const name = z.string().min(1);

/** What a resumed run takes over from the first. */
const lasting = z.object({
  /** Ollama's addresses, in order of preference. Without them, `OLLAMA_HOST` or Ollama's default. */
  ollama: z.array(name).optional(),
  leadModel: name.default(DEFAULT_MODELS.lead),
  workerModel: name.default(DEFAULT_MODELS.worker),
  /** These two default to the lead's model. */
  reviewerModel: name.optional(),
  synthesisModel: name.optional(),
  /** How many calls each Ollama works on at a time. Without it, `OLLAMA_NUM_PARALLEL` or 1. */
  slots: z.int().min(1).optional(),
  contextTokens: z.int().min(512).default(8192),
  concurrency: z.int().min(1).max(256).default(4),
  maxEscalations: z.int().min(0).max(10).default(1),
  maxSlices: z.int().min(1).optional(),
  /** Overrides the job's `fail_on`. */
  failOn: z.enum(SEVERITIES).optional(),
  /** Fingerprints of findings that are accepted. */
  suppress: z.array(z.string()).default([]),
  cache: z.boolean().default(true),
  backend: z.enum(["engine", "kubernetes"]).default("engine"),
  kubernetes: z.strictObject({ context: name, namespace: name, image: name }).partial().default({}),
  runtime: name.optional(),
  /** Build the image with no registry. Without it, `PORTHOLE_OFFLINE=1`. */
  offline: z.boolean().optional(),
  parentRunId: z.string().max(200).optional(),
  network: z.literal("relay").optional().catch(undefined),
});

const options = z.strictObject({
  ...lasting.shape,
  runsDir: name.default(DEFAULT_RUNS_DIR),
  // These three can weaken isolation, which nothing that is stored may do.
  network: z.enum(["auto", "host", "relay"]).default("auto"),
  acceptUnenforced: z.array(z.enum(GUARDS)).default([]),
  allowCloud: z.boolean().default(false),
  /** Stands in for `process.env`. */
  env: z.custom<NodeJS.ProcessEnv>().default(() => process.env),
});

export type Options = z.input<typeof options>;

/** The operator's choices, with every default filled in. */
export interface Settings extends Omit<z.output<typeof options>, "ollama" | `${string}Model`> {
  /** Empty when none is named. */
  endpoints: string[];
  models: Models;
  slots: number;
}

export function settingsFrom(given: Options): Settings {
  const {
    ollama,
    leadModel: lead,
    workerModel: worker,
    reviewerModel,
    synthesisModel,
    ...rest
  } = parse(options, given);
  const { env } = rest;
  const named = ollama?.length ? ollama : env.OLLAMA_HOST ? [env.OLLAMA_HOST] : [];
  return {
    ...rest,
    endpoints: [...new Set(named.map(parseEndpoint))],
    models: { lead, worker, reviewer: reviewerModel ?? lead, synthesis: synthesisModel ?? lead },
    slots: rest.slots ?? Math.max(1, Number(env.OLLAMA_NUM_PARALLEL) || 1),
    offline: rest.offline ?? isOn(env.PORTHOLE_OFFLINE),
    runsDir: resolve(rest.runsDir),
  };
}

/** The options that a run's record keeps. */
export function lastingOptions(given: unknown): Options {
  const kept = parse(lasting, given);
  return { ...kept, ollama: kept.ollama?.map((address) => withoutCredentials(parseEndpoint(address))) };
}

function parse<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  throw new PortholeError(
    "usage",
    `An option is not valid. ${problems.join("; ")}.`,
    "Correct it. docs/jobs.md lists the options.",
  );
}
