import { PortholeError } from "../contract/errors.js";
import type { Route } from "../contract/frames.js";

export const DEFAULT_ENDPOINT = "http://127.0.0.1:11434";

/** A model server as the operator named it. */
export interface Server {
  api: Route["api"];
  url: string;
  /** Sent as a bearer token. It never enters a container or a run's record. */
  key?: string;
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
  const key = env.OPENAI_API_KEY?.trim() || undefined;
  return [
    ...[...new Set(addresses.map(parseEndpoint))].map(ollamaServer),
    ...[...new Set(openai.map(parseOpenaiBase))].map((url): Server => ({ api: "openai", url, key })),
  ];
}

/** Reads an address as Ollama's own command does: the scheme and the port are optional, and "any" means loopback. */
export function parseEndpoint(text: string): string {
  const url = urlOf(text);
  if (!url)
    throw new PortholeError("usage", `"${text}" is not an Ollama address.`, `Give one such as ${DEFAULT_ENDPOINT}.`);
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
  return endpoint.replace(/\/\/[^/]*@/, "//");
}

export function hasCredentials({ url, key }: Server): boolean {
  return key !== undefined || withoutCredentials(url) !== url;
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}
