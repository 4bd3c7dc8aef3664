import { dirname, resolve } from "node:path";
import * as z from "zod";
import { PortholeError } from "../contract/errors.js";
import { SEVERITIES } from "../contract/severity.js";
import { readDocument, readText } from "../jobs/document.js";
import { parseOrThrow } from "../jobs/mistake.js";
import type { Options } from "../lead/settings.js";

/** The flags that become a run's options. */
export interface OptionFlags extends Omit<Options, "suppress" | "kubernetes" | "env"> {
  config?: string;
  suppress?: string;
  kubeContext?: string;
  kubeNamespace?: string;
  kubeImage?: string;
}

const name = z.string().min(1);
const count = z.int().min(1);

/** Nothing here can weaken isolation: that takes a flag. */
const config = z
  .strictObject({
    ollama: z.union([name.transform((url) => [url]), z.array(name)]),
    lead_model: name,
    worker_model: name,
    reviewer_model: name,
    synthesis_model: name,
    max_escalations: z.int().min(0).max(10),
    concurrency: count.max(256),
    slots: count,
    context_tokens: z.int().min(512),
    max_slices: count,
    fail_on: z.enum(SEVERITIES),
    runs_dir: name,
    cache: z.boolean(),
    offline: z.boolean(),
    network: z.enum(
      ["auto", "relay"],
      'Give "auto" or "relay". Only the flag --network host opens the host\'s network',
    ),
    backend: z.enum(["engine", "kubernetes"]),
    kube_context: name,
    kube_namespace: name,
    kube_image: name,
  })
  .partial()
  .extend({ version: z.literal(1, "This porthole reads version 1; write `version: 1`") });

/** Flags beat the environment, which beats the configuration. */
export async function optionsFrom(flags: OptionFlags, env: NodeJS.ProcessEnv = process.env): Promise<Options> {
  const configured = flags.config === undefined ? {} : await readConfig(flags.config);
  if (env.OLLAMA_HOST) delete configured.ollama;
  if (env.OLLAMA_NUM_PARALLEL) delete configured.slots;
  if (env.PORTHOLE_OFFLINE) delete configured.offline;
  // Commander sets `cache` to true when --no-cache is not given.
  const all: OptionFlags = { ...configured, ...flags, cache: flags.cache === false ? false : configured.cache };
  const { kubeContext: context, kubeNamespace: namespace, kubeImage: image } = all;
  return {
    ollama: all.ollama,
    leadModel: all.leadModel,
    workerModel: all.workerModel,
    reviewerModel: all.reviewerModel,
    synthesisModel: all.synthesisModel,
    slots: all.slots,
    contextTokens: all.contextTokens,
    concurrency: all.concurrency,
    maxEscalations: all.maxEscalations,
    maxSlices: all.maxSlices,
    failOn: all.failOn,
    suppress: all.suppress === undefined ? undefined : await readFingerprints(all.suppress),
    cache: all.cache,
    backend: all.backend,
    kubernetes: context || namespace || image ? { context, namespace, image } : undefined,
    runtime: all.runtime,
    offline: all.offline,
    parentRunId: all.parentRunId,
    runsDir: all.runsDir,
    network: all.network,
    acceptUnenforced: all.acceptUnenforced,
    allowCloud: all.allowCloud,
  };
}

async function readConfig(path: string): Promise<OptionFlags> {
  const remedy = "Correct it. docs/cli.md lists what a configuration may hold.";
  const { version: _, runs_dir, ...rest } = await readDocument(path, (data) => parseOrThrow(config, data), remedy);
  const asFlags = Object.entries(rest).map(([key, value]) => [
    key.replace(/_(.)/g, (_, first) => first.toUpperCase()),
    value,
  ]);
  return { ...Object.fromEntries(asFlags), runsDir: runs_dir && resolve(dirname(path), runs_dir) };
}

/** One fingerprint a line. What follows it, or a #, is a comment. */
async function readFingerprints(path: string): Promise<string[]> {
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
