import type { IncomingMessage } from "node:http";

export interface HttpRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string;
}

export interface HttpResponse {
  status: number;
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

/** Carries one request: over the network, or over a sealed worker's stdin and stdout. */
export type Transport = (request: HttpRequest) => Promise<HttpResponse>;

/** Plain HTTP with no time limit of its own. Node's fetch would give up on a model that takes over 300 s. */
export function httpTransport(signal?: AbortSignal): Transport {
  return async ({ url, method, headers, body }) => {
    const { request } = url.startsWith("https:") ? await import("node:https") : await import("node:http");
    const length = body === undefined ? {} : { "Content-Length": Buffer.byteLength(body) };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method, headers: { ...headers, ...length }, signal, agent: false }, resolve)
        .on("error", reject)
        .end(body);
    });
    return { status: response.statusCode ?? 0, body: response };
  };
}
