// The doctor's look at the model servers, and at the models on them.
import { printable } from "../contract/text.js";
import { DEFAULT_ENDPOINT, ollamaServer, type Server, withoutCredentials } from "../models/address.js";
import { cloudComplaint, namesCloud } from "../models/cloud.js";
import { listedName, type Probe, probe } from "../models/probe.js";
import { truncatesSilently, whySchemaIsIgnored } from "../models/quirks.js";
import { type Models, standInFor } from "../models/roles.js";
import { LICENCES } from "./catalogue.js";
import type { Check } from "./diagnose.js";
import { startPrivateOllama } from "./ollama.js";

export interface WantedModels {
  env: NodeJS.ProcessEnv;
  /** Empty when the operator named none. */
  servers: Server[];
  /** By role. A role with no model of its own uses the lead's. */
  models: Partial<Models>;
  /** The command that would fetch what is missing. */
  setupCommand: string;
}

interface Answer {
  api: Server["api"];
  name: string;
  probed: Probe;
}

export async function checkModels(wanted: WantedModels): Promise<Check[]> {
  const [cloud] = (await Promise.all(wanted.servers.map((server) => cloudComplaint(server)))).filter(Boolean);
  if (cloud) return [{ part: "openai", status: "warning", detail: cloud, remedy: "A run on it needs --allow-cloud." }];

  const answers = await askServers(wanted);
  const anyLive = answers.some(({ probed }) => "models" in probed);
  const servers = answers.map((answer) => checkServer(answer, anyLive, wanted));
  if (!anyLive) return servers;
  const models = Object.entries(wanted.models).flatMap(([role, model]) =>
    model ? checkModel(role, model, answers, wanted) : [],
  );
  return [...servers, ...models];
}

/** Asks where a run would: the named servers, or else the default one, or else the private Ollama. */
async function askServers({ servers, env }: WantedModels): Promise<Answer[]> {
  const ask = async (server: Server): Promise<Answer> => ({
    api: server.api,
    name: withoutCredentials(server.url),
    probed: await probe(server),
  });
  if (servers.length > 0) return Promise.all(servers.map(ask));

  const usual = await ask(ollamaServer(DEFAULT_ENDPOINT));
  const own = "problem" in usual.probed ? await startPrivateOllama(env) : undefined;
  if (!own) return [usual];
  return [{ ...(await ask(ollamaServer(own.url)).finally(own.stop)), name: "private, started for each run" }];
}

function checkServer({ api: part, name, probed }: Answer, anyLive: boolean, wanted: WantedModels): Check {
  if ("problem" in probed) {
    const otherwise = wanted.servers.length > 0 ? "correct the address" : `run \`${wanted.setupCommand}\``;
    const remedy = `Start ${part === "ollama" ? "Ollama" : "the server"}, or ${otherwise}.`;
    return { part, status: anyLive ? "warning" : "failed", detail: printable(`${name}: ${probed.problem}`), remedy };
  }
  const detail = printable(part === "ollama" ? `${name}: version ${probed.version ?? "unknown"}` : name);
  if (!truncatesSilently(probed.version)) return { part, status: "ok", detail };
  return { part, status: "warning", detail: `${detail} cuts long prompts silently`, remedy: "Upgrade Ollama." };
}

function checkModel(role: string, named: string, answers: Answer[], { setupCommand }: WantedModels): Check {
  const served = answers.flatMap(({ api, probed }) =>
    "models" in probed
      ? [...probed.models].map(([name, model]) => ({ ...model, api, name, version: probed.version }))
      : [],
  );
  const copiesOf = (model: string) => served.filter(({ api, name }) => name === listedName(api, model));
  const onOpenai = served.filter(({ api }) => api === "openai").map(({ name }) => name);
  const model = standInFor(named, (name) => copiesOf(name).length > 0, onOpenai);
  const label = `${printable(model)} (${role})`;
  const local = served.filter(({ name, remote }) => !remote && !namesCloud(name));
  const copy = copiesOf(model).find((one) => local.includes(one));
  if (copy) {
    const detail = LICENCES.has(model) ? `${label}: ${LICENCES.get(model)}` : label;
    const remedy = copy.api === "ollama" ? whySchemaIsIgnored(model, copy, copy.version) : undefined;
    return { part: "model", status: remedy ? "warning" : "ok", detail, remedy };
  }

  const names = [...new Set(local.map(({ name }) => printable(name)))];
  const choose = `give --${role}-model ${names.length > 0 ? `one of: ${names.join(", ")}` : "a local model"}`;
  const failed = (detail: string, remedy: string): Check => ({ part: "model", status: "failed", detail, remedy });
  if (copiesOf(model).length > 0) return failed(`${label} runs in a cloud`, `To keep data here, ${choose}.`);
  if (answers.every(({ api }) => api === "openai")) return failed(`${label} is not served`, `Load it, or ${choose}.`);
  return failed(`${label} is not pulled`, `Run \`${setupCommand}\`${names.length > 0 ? `, or ${choose}` : ""}.`);
}
