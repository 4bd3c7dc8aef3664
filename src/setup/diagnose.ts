import { PortholeError } from "../contract/errors.js";
import { printable } from "../contract/text.js";
import { DEFAULT_ENDPOINT, withoutCredentials } from "../models/address.js";
import { canonicalName, type Probe, probe, truncatesSilently } from "../models/probe.js";
import type { Models } from "../models/roles.js";
import { statusOf } from "../sandbox/engine/client.js";
import { discover } from "../sandbox/engine/discover.js";
import { workerImageTag } from "../sandbox/engine/recipe.js";
import { requireUsable } from "../sandbox/engine/traits.js";
import { startPrivateOllama } from "./ollama.js";

export interface Check {
  part: "node" | "engine" | "image" | "ollama" | "model";
  /** A run works in spite of a warning. */
  status: "ok" | "warning" | "failed";
  detail: string;
  remedy?: string;
}

export interface Wanted {
  env: NodeJS.ProcessEnv;
  /** Empty when the operator named none. */
  endpoints: string[];
  /** By role. A role with no model of its own uses the lead's. */
  models: Partial<Models>;
  runtime?: string | undefined;
  /** The command that would fetch what is missing. */
  setupCommand: string;
}

interface Answer {
  name: string;
  probed: Probe;
}

const OLDEST_NODE = "20.19.0";

/** Looks at each part that a run needs. It installs, builds and pulls nothing. */
export async function diagnose(wanted: Wanted): Promise<Check[]> {
  const parts = await Promise.all([
    checkEngine(wanted).catch((error) => failure("engine", error)),
    checkOllama(wanted).catch((error) => failure("ollama", error)),
  ]);
  return [checkNode(process.versions.node), ...parts.flat()];
}

function failure(part: Check["part"], error: unknown): Check[] {
  if (!(error instanceof PortholeError)) throw error;
  return [
    { part: error.code === "image" ? "image" : part, status: "failed", detail: error.message, remedy: error.remedy },
  ];
}

function checkNode(version: string): Check {
  if (version.localeCompare(OLDEST_NODE, "en", { numeric: true }) >= 0)
    return { part: "node", status: "ok", detail: version };
  return {
    part: "node",
    status: "failed",
    detail: `${version} is too old`,
    remedy: `Install Node ${OLDEST_NODE} or later.`,
  };
}

async function checkEngine({ env, runtime, setupCommand }: Wanted): Promise<Check[]> {
  const engine = await discover({ env, platform: process.platform, root: "/" }, { runtime });
  try {
    requireUsable(engine, runtime);
    const tag = workerImageTag();
    const built = await engine.docker
      .getImage(tag)
      .inspect()
      .catch((error) => (statusOf(error) === 404 ? undefined : Promise.reject(error)));
    const remedy = `The first run builds it. To build it now, run \`${setupCommand}\`.`;
    return [
      { part: "engine", status: "ok", detail: printable(`${engine.brand} ${engine.version}`) },
      built
        ? { part: "image", status: "ok", detail: tag }
        : { part: "image", status: "warning", detail: `${tag} is not built`, remedy },
    ];
  } finally {
    await engine.close();
  }
}

async function checkOllama(wanted: Wanted): Promise<Check[]> {
  const answers = await askEndpoints(wanted);
  const anyLive = answers.some(({ probed }) => "models" in probed);
  const endpoints = answers.map((answer) => checkEndpoint(answer, anyLive, wanted));
  if (!anyLive) return endpoints;
  const models = Object.entries(wanted.models).flatMap(([role, model]) =>
    model ? checkModel(role, model, answers, wanted) : [],
  );
  return [...endpoints, ...models];
}

/** Asks where a run would: the named endpoints, or else the default one, or else the private Ollama. */
async function askEndpoints({ endpoints, env }: Wanted): Promise<Answer[]> {
  const ask = async (url: string) => ({ name: withoutCredentials(url), probed: await probe(url) });
  if (endpoints.length > 0) return Promise.all(endpoints.map(ask));

  const usual = await ask(DEFAULT_ENDPOINT);
  const own = "problem" in usual.probed ? await startPrivateOllama(env) : undefined;
  if (!own) return [usual];
  return [{ name: "private, started for each run", probed: await probe(own.url).finally(own.stop) }];
}

function checkEndpoint({ name, probed }: Answer, anyLive: boolean, { endpoints, setupCommand }: Wanted): Check {
  if ("problem" in probed) {
    const otherwise = endpoints.length > 0 ? "correct the address" : `run \`${setupCommand}\``;
    const detail = printable(`${name}: ${probed.problem}`);
    return { part: "ollama", status: anyLive ? "warning" : "failed", detail, remedy: `Start Ollama, or ${otherwise}.` };
  }
  const detail = printable(`${name}: version ${probed.version ?? "unknown"}`);
  if (!truncatesSilently(probed.version)) return { part: "ollama", status: "ok", detail };
  return {
    part: "ollama",
    status: "warning",
    detail: `${detail} cuts long prompts silently`,
    remedy: "Upgrade Ollama.",
  };
}

function checkModel(role: string, model: string, answers: Answer[], { setupCommand }: Wanted): Check {
  const label = `${model} (${role})`;
  const served = answers.flatMap(({ probed }) => ("models" in probed ? [...probed.models] : []));
  const copies = served.filter(([name]) => name === canonicalName(model));
  if (copies.some(([, { remote }]) => !remote)) return { part: "model", status: "ok", detail: label };

  const local = [...new Set(served.filter(([, { remote }]) => !remote).map(([name]) => printable(name)))];
  const choose = `give --${role}-model ${local.length > 0 ? `one of: ${local.join(", ")}` : "a local model"}`;
  return copies.length > 0
    ? { part: "model", status: "failed", detail: `${label} runs in a cloud`, remedy: `To keep data here, ${choose}.` }
    : {
        part: "model",
        status: "failed",
        detail: `${label} is not pulled`,
        remedy: `Run \`${setupCommand}\`${local.length > 0 ? `, or ${choose}` : ""}.`,
      };
}
