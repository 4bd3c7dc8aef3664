import { messageOf, systemCode } from "../contract/errors.js";
import { ollamaAt } from "./client.js";

const PROBE_MS = 3000;

export interface ServedModel {
  digest: string;
  /** The server would forward calls to another host. */
  remote: boolean;
}

export type Probe = { version: string | undefined; models: Map<string, ServedModel> } | { problem: string };

/** Asks a server what it has. A live Ollama answers this at once, however busy its models are. */
export async function probe(url: string): Promise<Probe> {
  const signal = AbortSignal.timeout(PROBE_MS);
  const ollama = ollamaAt(url, signal);
  try {
    const [{ models }, about] = await Promise.all([ollama.list(), ollama.version().catch(() => undefined)]);
    const served = models.map((model): [string, ServedModel] => [
      canonicalName(model.name ?? model.model),
      { digest: model.digest ?? "", remote: "remote_host" in model && Boolean(model.remote_host) },
    ]);
    return { version: about?.version, models: new Map(served) };
  } catch (error) {
    if (signal.aborted) return { problem: `no answer within ${PROBE_MS / 1000} s` };
    if (error instanceof SyntaxError || error instanceof TypeError) return { problem: "it is not an Ollama server" };
    return { problem: systemCode(error) === "ECONNREFUSED" ? "connection refused" : messageOf(error) };
  }
}

export function canonicalName(model: string): string {
  return (/:[^/]*$/.test(model) ? model : `${model}:latest`).toLowerCase();
}

export function namesCloud(model: string): boolean {
  return /:(.*-)?cloud$/i.test(model);
}

/** Servers before 0.12.6 ignore the request not to truncate. A build from source calls itself 0.0.0. */
export function truncatesSilently(version: string | undefined): boolean {
  return version !== undefined && version !== "0.0.0" && version.localeCompare("0.12.6", "en", { numeric: true }) < 0;
}
