import type { IncomingMessage } from "node:http";

interface HttpRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string;
}

export interface HttpResponse {
  status: number;
  headers?: { "retry-after"?: string };
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

/** Carries one request: over the network, or over a sealed worker's stdin and stdout. */
export type Transport = (request: HttpRequest) => Promise<HttpResponse>;

/**
 * Plain HTTP with no time limit of its own. Node's fetch would give up on a model that takes over 300 s.
 * It follows no redirect, so `key` goes only to the address that was named.
 */
export function httpTransport(signal?: AbortSignal, key?: string): Transport {
  return async ({ url, method, headers, body }) => {
    const { request } = url.startsWith("https:") ? await import("node:https") : await import("node:http");
    const all = { ...headers };
    if (body !== undefined) all["Content-Length"] = String(Buffer.byteLength(body));
    if (key) all.Authorization = `Bearer ${key}`;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method, headers: all, signal, agent: false }, resolve).on("error", reject).end(body);
    });
    return { status: response.statusCode ?? 0, headers: response.headers, body: response };
  };
}
