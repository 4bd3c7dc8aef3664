import { PortholeError } from "../contract/errors.js";
import type { Route } from "../contract/frames.js";
import { type Tunnel, tunnelFor } from "../network/tunnel.js";

export const DEFAULT_ENDPOINT = "http://127.0.0.1:11434";
export const OPENAI = "https://api.openai.com";

/** A model server as the operator named it. */
export interface Server {
  api: Route["api"];
  url: string;
  key?: Key;
  /** For a server that may lie beyond this machine's proxy. */
  tunnel?: Tunnel;
}

interface Key {
  /** It never enters a container or a run's record. */
  secret: string;
  /** `when-asked` is for a server on this machine, which gets the key only after it has refused a request without. */
  sent: "always" | "when-asked";
}

export function ollamaServer(url: string): Server {
  return { api: "ollama", url };
}

/** The servers that the options name, Ollama's first, or else the one in OLLAMA_HOST. Empty when none is named. */
export function namedServers(
  { ollama = [], openai = [] }: { ollama?: readonly string[]; openai?: readonly string[] },
  env: NodeJS.ProcessEnv,
): Server[] {
  const addresses = ollama.length + openai.length === 0 && env.OLLAMA_HOST ? [env.OLLAMA_HOST] : ollama;
  const openaiServer = (url: string): Server => ({ api: "openai", url, key: keyFor(url, env), tunnel: tunnelFor(env) });
  return [
    ...[...new Set(addresses.map(parseEndpoint))].map(ollamaServer),
    ...[...new Set(openai.map(parseOpenaiBase))].map(openaiServer),
  ];
}

/**
 * Most shells that have OPENAI_API_KEY hold a key for OpenAI, which no other server should learn. As for OpenAI's own
 * clients, it is another's only if OPENAI_BASE_URL names that server.
 */
function keyFor(url: string, env: NodeJS.ProcessEnv): Key | undefined {
  const secret = env.OPENAI_API_KEY?.trim();
  if (!secret) return undefined;
  const owner = env.OPENAI_BASE_URL?.trim() || OPENAI;
  if (URL.canParse(owner) && new URL(owner).origin === new URL(url).origin) return { secret, sent: "always" };
  return isLoopback(url) ? { secret, sent: "when-asked" } : undefined;
}

/** Reads an address as Ollama's own command does: the scheme and the port are optional, and "any" means loopback. */
export function parseEndpoint(text: string): string {
  const url = urlOf(text);
  if (!url)
    throw new PortholeError(
      "usage",
      `"${withoutCredentials(text)}" is not an Ollama address.`,
      `Give one such as ${DEFAULT_ENDPOINT}.`,
    );
  if (!text.includes("://") && !/:\d+(\/|$)/.test(text.trim())) url.port = "11434";
  return url.href.replace(/\/+$/, "");
}

/** An address with no path means `/v1`, and that of the chat call itself means the base above it. */
export function parseOpenaiBase(text: string): string {
  const url = urlOf(text);
  if (!url || url.search || url.hash) {
    throw new PortholeError(
      "usage",
      `"${withoutCredentials(text).replace(/\?.*/, "?…")}" is not the base address of an OpenAI-style server.`,
      "Give one such as http://127.0.0.1:8080/v1. A key goes in OPENAI_API_KEY.",
    );
  }
  if (url.pathname === "/") url.pathname = "/v1";
  return url.href.replace(/(\/chat\/completions)?\/*$/, "");
}

function urlOf(text: string): URL | undefined {
  const trimmed = text.trim();
  const address = trimmed.includes("://") ? trimmed : `http://${trimmed.startsWith(":") ? "127.0.0.1" : ""}${trimmed}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) return undefined;
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  if (url.hostname === "[::]") url.hostname = "[::1]";
  return url;
}

/** The address as it may be shown and stored. */
export function withoutCredentials(endpoint: string): string {
  return endpoint.replace(/(^|\/\/)[^/]*@/, "$1");
}

export function hasCredentials({ url, key }: Server): boolean {
  return key !== undefined || withoutCredentials(url) !== url;
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}
