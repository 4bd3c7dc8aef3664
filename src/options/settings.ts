import { resolve } from "node:path";
import * as z from "zod";
import { PortholeError } from "../contract/errors.js";
import { isOn } from "../host/env.js";
import { namedServers, parseEndpoint, parseOpenaiBase, type Server, withoutCredentials } from "../models/address.js";
import type { Models } from "../models/roles.js";
import { type HostRule, parseRule } from "../network/hosts.js";
import { DECLARATIONS, type FilledOptions, type GivenOptions } from "./declarations.js";
import { libraryShape } from "./schemas.js";

/** The library and the record hold the three --kube flags as one object. */
type Nested<Flat> = Omit<Flat, `kube${string}`> & {
  kubernetes?: { context?: string; namespace?: string; image?: string };
  /** Stands in for `process.env`. */
  env?: NodeJS.ProcessEnv;
};

export type Options = Nested<GivenOptions>;

/** The operator's choices, with every default filled in. */
export interface Settings
  extends Omit<Nested<FilledOptions>, "ollama" | "openai" | "allowHost" | `${keyof Models}Model`> {
  /** Empty when none is named. */
  servers: Server[];
  models: Models;
  hosts: HostRule[];
  slots: number;
  kubernetes: NonNullable<Options["kubernetes"]>;
  env: NodeJS.ProcessEnv;
}

const { kubeContext: context, kubeNamespace: namespace, kubeImage: image, ...unnested } = libraryShape();

const options = z.strictObject({
  ...unnested,
  kubernetes: z.strictObject({ context, namespace, image } as z.ZodRawShape).default({}),
  env: z.custom<NodeJS.ProcessEnv>().default(() => process.env),
});

export function settingsFrom(given: Options): Settings {
  const {
    ollama,
    openai,
    allowHost,
    leadModel: lead,
    workerModel: worker,
    reviewerModel,
    synthesisModel,
    ...rest
  } = fill(given);
  const { env } = rest;
  if ((allowHost.length > 0 || rest.install) && rest.network === "host") {
    const message = `--network host opens every host, so ${rest.install ? "--install" : "--allow-host"} would hold nothing back.`;
    throw new PortholeError("usage", message, "Leave one of the two out.");
  }
  return {
    ...rest,
    servers: namedServers({ ollama, openai }, env),
    hosts: allowHost.map(parseRule),
    models: { lead, worker, reviewer: reviewerModel ?? lead, synthesis: synthesisModel ?? lead },
    slots: rest.slots ?? Math.max(1, Number(env.OLLAMA_NUM_PARALLEL) || 1),
    offline: rest.offline ?? isOn(env.PORTHOLE_OFFLINE),
    runsDir: resolve(rest.runsDir),
  };
}

/** The options that a run's record keeps, and that a resumed run takes over. */
export function lastingOptions(given: Record<string, unknown>): Options {
  const lasting = DECLARATIONS.filter(
    ([name, { from, weakens }]) => from.includes("record") && (weakens === undefined || given[name] !== weakens),
  );
  const names = ["kubernetes", ...lasting.map(([name]) => name).filter((name) => name in unnested)];
  const pick = (all: object) => Object.fromEntries(Object.entries(all).filter(([name]) => names.includes(name)));
  const kept: Options = pick(fill(pick(given)));
  return {
    ...kept,
    compose: kept.compose && resolve(kept.compose),
    ollama: kept.ollama?.map((address) => withoutCredentials(parseEndpoint(address))),
    openai: kept.openai?.map((address) => withoutCredentials(parseOpenaiBase(address))),
  };
}

/** Naming a server of either kind sets aside all that an earlier source of options named. */
export function namesServer({ ollama, openai }: Pick<GivenOptions, "ollama" | "openai">): boolean {
  return Boolean(ollama?.length || openai?.length);
}

/** Gathers the --kube flags into the library's form. */
export function nested({
  kubeContext: context,
  kubeNamespace: namespace,
  kubeImage: image,
  ...rest
}: GivenOptions): Options {
  return { ...rest, kubernetes: context || namespace || image ? { context, namespace, image } : undefined };
}

function fill(given: unknown): Nested<FilledOptions> & Pick<Settings, "kubernetes" | "env"> {
  const parsed = options.safeParse(given);
  if (parsed.success) return parsed.data as ReturnType<typeof fill>;
  const problems = parsed.error.issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  throw new PortholeError(
    "usage",
    `An option is not valid. ${problems.join("; ")}.`,
    "Correct it. docs/jobs.md lists the options.",
  );
}
