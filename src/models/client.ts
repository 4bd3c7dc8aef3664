import { Ollama } from "ollama/browser";
import { type HttpResponse, httpTransport, type Transport } from "./transport.js";

const MAX_RESPONSE_BYTES = 8 * 2 ** 20;

export function ollamaAt(url: string, signal?: AbortSignal): Ollama {
  return ollamaOver(httpTransport(signal), url);
}

/** This is the package's browser client, because its Node client reads any file that a message names as an image. */
export function ollamaOver(transport: Transport, host: string): Ollama {
  const send = async (url: string, init: { method?: string; headers: Record<string, string>; body?: string }) => {
    const response = await transport({ url, method: init.method ?? "GET", headers: init.headers, body: init.body });
    // The client would report a failure on stdout, which belongs to results.
    if (response.status < 200 || response.status >= 300) throw new HttpError(response.status, await textOf(response));
    return {
      ok: true,
      json: async () => JSON.parse(await textOf(response)),
      body: { getReader: () => readerOf(response) },
    };
  };
  return new Ollama({ host, fetch: send as unknown as typeof fetch });
}

export class HttpError extends Error {
  constructor(
    readonly status: number,
    body: string,
  ) {
    super(`HTTP ${status}: ${explanationIn(body).slice(0, 300)}`);
  }
}

function explanationIn(body: string): string {
  try {
    return String(JSON.parse(body).error ?? body);
  } catch {
    return body.trim();
  }
}

async function textOf(response: HttpResponse): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body) {
    bytes += chunk.length;
    if (bytes > MAX_RESPONSE_BYTES) throw new HttpError(502, "the response is too large");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function readerOf(response: HttpResponse) {
  const chunks = (async function* () {
    yield* response.body;
  })();
  return { read: () => chunks.next(), releaseLock: () => {} };
}
