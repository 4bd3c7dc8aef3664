import { PortholeError } from "../contract/errors.js";

export const DEFAULT_ENDPOINT = "http://127.0.0.1:11434";

/** Reads an address as Ollama's own command does: the scheme and the port are optional, and "any" means loopback. */
export function parseEndpoint(text: string): string {
  const trimmed = text.trim();
  const hasScheme = trimmed.includes("://");
  const address = hasScheme ? trimmed : `http://${trimmed.startsWith(":") ? "127.0.0.1" : ""}${trimmed}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new PortholeError("usage", `"${text}" is not an Ollama address.`, `Give one such as ${DEFAULT_ENDPOINT}.`);
  }
  if (!hasScheme && !/:\d+(\/|$)/.test(trimmed)) url.port = "11434";
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  if (url.hostname === "[::]") url.hostname = "[::1]";
  return url.href.replace(/\/+$/, "");
}

/** The address as it may be shown and stored. */
export function withoutCredentials(endpoint: string): string {
  return endpoint.replace(/\/\/[^/]*@/, "//");
}
