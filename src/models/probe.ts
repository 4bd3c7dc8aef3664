import { systemCode } from "../contract/errors.js";
import { isRecord } from "../contract/json.js";
import { sha256 } from "../contract/protocol.js";
import { type Server, withoutCredentials } from "./address.js";
import { ollamaAt } from "./client.js";
import { keyProblem, transportTo, wantsKey, withoutKey } from "./key.js";
import { faultOf, HttpError, jsonOf, requireSuccess } from "./response.js";
import type { Transport } from "./transport.js";

const PROBE_MS = 3000;
/** A server that uses TLS may be far away, and behind a proxy. */
const FAR_PROBE_MS = 15_000;

export interface ServedModel {
  /** Changes when the model does, as far as the server lets that be seen. */
  digest: string;
  /** The server would forward calls to another host. */
  remote: boolean;
  /** Ollama's words for its architecture, and for the format of its weights. */
  family?: string;
  format?: string;
}

interface Catalogue {
  version?: string;
  /** By the name that `listedName` gives. */
  models: Map<string, ServedModel>;
}

/** `retry_after_ms` is there when the server lives, and asks to be tried later. */
export type Probe = Catalogue | { problem: string; retry_after_ms?: number };

/** Asks a server what it has. A live one answers this at once, however busy its models are. */
export async function probe(server: Server): Promise<Probe> {
  const { api, url } = server;
  const limitMs = url.startsWith("https:") ? FAR_PROBE_MS : PROBE_MS;
  const signal = AbortSignal.timeout(limitMs);
  try {
    return await (api === "openai" ? askOpenai : askOllama)(url, transportTo(server, signal));
  } catch (error) {
    if (signal.aborted) return { problem: `no answer within ${limitMs / 1000} s` };
    if (systemCode(error) === "ECONNREFUSED") return { problem: "connection refused" };
    if (error instanceof TypeError && !systemCode(error))
      return { problem: `it is not an ${api === "openai" ? "OpenAI-style" : "Ollama"} server` };
    if (api === "openai" && error instanceof HttpError && wantsKey(error.status))
      return { problem: keyProblem(server) };
    const { reason, retry_after_ms } = faultOf(error);
    return { problem: withoutKey(reason, server), retry_after_ms };
  }
}

/** Whether an Ollama says that it has no model in memory. */
export async function runsNothing(server: Server): Promise<boolean> {
  const ollama = ollamaAt(server.url, transportTo(server, AbortSignal.timeout(PROBE_MS)));
  return (await ollama.ps().catch(() => undefined))?.models?.length === 0;
}

async function askOllama(url: string, transport: Transport): Promise<Catalogue> {
  const ollama = ollamaAt(url, transport);
  const [{ models }, about] = await Promise.all([ollama.list(), ollama.version().catch(() => undefined)]);
  const served = models.map((model): [string, ServedModel] => [
    listedName("ollama", model.name ?? model.model),
    {
      digest: model.digest ?? "",
      remote: "remote_host" in model && Boolean(model.remote_host),
      family: model.details?.family,
      format: model.details?.format,
    },
  ]);
  return { version: about?.version, models: new Map(served) };
}

/** The protocol has no digest. llama.cpp describes the weights in `meta`, and vLLM names them in `root`. */
async function askOpenai(url: string, transport: Transport): Promise<Catalogue> {
  const { data } = await jsonOf(
    await requireSuccess(await transport({ url: `${url}/models`, method: "GET", headers: {} })),
  );
  if (!Array.isArray(data)) throw new TypeError("no list of models");
  const served = data
    .filter(isRecord)
    .map(({ id, meta, root }): [string, ServedModel] => [
      String(id),
      { digest: sha256(JSON.stringify([withoutCredentials(url), id, meta, root])), remote: false },
    ]);
  return { models: new Map(served) };
}

/** Ollama ignores case, and reads a name with no tag as `:latest`. */
export function listedName(api: Server["api"], model: string): string {
  return api === "openai" ? model : (/:[^/]*$/.test(model) ? model : `${model}:latest`).toLowerCase();
}
