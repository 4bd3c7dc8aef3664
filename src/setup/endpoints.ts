import { PortholeError } from "../contract/errors.js";
import { DEFAULT_ENDPOINT, namedServers, ollamaServer, withoutCredentials } from "../models/address.js";
import { probe } from "../models/probe.js";
import type { SetupContext } from "./context.js";
import { findOllama, type OllamaServer, serve } from "./ollama.js";
import { installOllama } from "./ollama-install.js";

/** The endpoints that set-up works on. */
export interface Endpoints {
  urls: string[];
  /** Set when they are one server that porthole started, for the caller to stop. */
  own?: OllamaServer;
}

/** The endpoints that answer, or else a private Ollama. One named by a flag is never replaced: it may be mistyped. */
export async function ensureEndpoints(flags: readonly string[] | undefined, context: SetupContext): Promise<Endpoints> {
  const named = namedServers({ ollama: flags }, context.env).map(({ url }) => url);
  const urls: string[] = [];
  const silent: string[] = [];
  for (const url of named.length > 0 ? named : [DEFAULT_ENDPOINT]) {
    const answer = await probe(ollamaServer(url));
    if ("problem" in answer) silent.push(`${withoutCredentials(url)} (${answer.problem})`);
    else urls.push(url);
  }

  const complaint = `No Ollama answers at ${silent.join(" or ")}`;
  if (urls.length === 0 && flags?.length) {
    throw new PortholeError("model", `${complaint}.`, "Start it, or leave out --ollama and set-up runs its own.");
  }
  if (silent.length > 0 && named.length > 0) context.progress.say(complaint);
  return urls.length > 0 ? { urls } : ensurePrivateOllama(context);
}

export async function ensurePrivateOllama(context: SetupContext): Promise<Endpoints> {
  const program = findOllama(context.env) ?? (await installOllama(context));
  context.progress.say(`Starting a private Ollama from ${program}`);
  const own = await serve(program, context.env);
  return { urls: [own.url], own };
}
