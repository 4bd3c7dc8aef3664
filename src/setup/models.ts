import { messageOf, PortholeError } from "../contract/errors.js";
import { printable } from "../contract/text.js";
import { ollamaServer } from "../models/address.js";
import { ollamaAt } from "../models/client.js";
import { namesCloud } from "../models/cloud.js";
import { listedName, probe } from "../models/probe.js";
import { DEFAULT_MODELS, OPEN_WORKER } from "../models/roles.js";
import { CATALOGUE, withLicence } from "./catalogue.js";
import type { SetupContext } from "./context.js";
import { importModel } from "./publisher.js";

/** Models that run well without a GPU, best first. They stand in when a default cannot be had. */
export const SMALL_MODELS: readonly string[] = ["qwen2.5:1.5b", "smollm2:1.7b"];

/** Gives the first of `choices` that every endpoint has or can be given. */
export async function ensureModel(urls: string[], choices: readonly string[], context: SetupContext): Promise<string> {
  const failures: string[] = [];
  for (const model of choices) {
    if (failures.length > 0) context.progress.say(`${failures.at(-1)}. Trying ${model} instead`);
    try {
      for (const url of urls) if (!(await serves(url, model))) await fetchModel(url, model, context);
      return model;
    } catch (error) {
      failures.push(`Could not get ${model}: ${printable(messageOf(error))}`);
    }
  }
  throw new PortholeError(
    "model",
    `${failures.join(".\n")}.`,
    "Check the name, the network and the free disk space, then run this again: downloads resume. " +
      "HF_ENDPOINT names a mirror of huggingface.co.",
  );
}

/** The default worker where every endpoint has it already. It is licensed for research only, so it is never fetched unasked. */
export async function workerChoices(urls: string[]): Promise<string[]> {
  const served = await Promise.all(urls.map((url) => serves(url, DEFAULT_MODELS.worker)));
  return served.every(Boolean) ? [DEFAULT_MODELS.worker] : [OPEN_WORKER, ...SMALL_MODELS];
}

export async function serves(url: string, model: string): Promise<boolean> {
  const answer = await probe(ollamaServer(url));
  return "models" in answer && answer.models.has(listedName("ollama", model));
}

async function fetchModel(url: string, model: string, context: SetupContext): Promise<void> {
  if (namesCloud(model)) throw new Error("it runs in a cloud, and set-up fetches only local models");
  const recipe = CATALOGUE.get(listedName("ollama", model));
  if (!context.offline) {
    try {
      return await pull(url, model, context);
    } catch (error) {
      if (!recipe) throw error;
      context.progress.say(`Ollama's library did not give ${model} (${printable(messageOf(error))})`);
    }
  }
  if (!recipe) throw new Error(`offline, set-up can import only ${[...CATALOGUE.keys()].join(", ")}`);
  await importModel(url, model, recipe, context);
}

async function pull(url: string, model: string, { progress }: SetupContext): Promise<void> {
  progress.say(`Pulling ${withLicence(model)}`);
  for await (const { status, completed, total } of await ollamaAt(url).pull({ model, stream: true })) {
    if (total) progress.transfer(printable(status), completed ?? 0, total);
  }
}
