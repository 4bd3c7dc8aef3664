import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Tunnel } from "../network/tunnel.js";

interface HttpRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string;
}

export interface HttpResponse {
  status: number;
  headers?: IncomingHttpHeaders;
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

/** Carries one request: over the network, or over a sealed worker's stdin and stdout. */
export type Transport = (request: HttpRequest) => Promise<HttpResponse>;

/**
 * Plain HTTP with no time limit of its own. Node's fetch would give up on a model that takes over 300 s.
 * It follows no redirect, so a key goes only to the address that was named.
 */
export function httpTransport(signal?: AbortSignal, tunnel?: Tunnel): Transport {
  return async ({ url, method, headers, body }) => {
    const { request } = url.startsWith("https:") ? await import("node:https") : await import("node:http");
    const all = { ...headers };
    if (body !== undefined) all["Content-Length"] = String(Buffer.byteLength(body));
    const connection = await tunnel?.(new URL(url), signal);
    const way = connection ? { createConnection: () => connection, defaultPort: 443 } : { agent: false };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method, headers: all, signal, ...way }, resolve)
        .on("error", reject)
        .end(body);
    });
    return { status: response.statusCode ?? 0, headers: response.headers, body: response };
  };
}

/** Frees the connection of a response that is not wanted. */
export async function discard({ body }: HttpResponse): Promise<void> {
  for await (const _ of body) break;
}
