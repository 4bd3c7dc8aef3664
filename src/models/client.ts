import { Ollama } from "ollama/browser";
import { jsonOf, requireSuccess } from "./response.js";
import { type HttpResponse, httpTransport, type Transport } from "./transport.js";

/** This is the package's browser client, because its Node client reads any file that a message names as an image. */
export function ollamaAt(host: string, transport: Transport = httpTransport()): Ollama {
  const send = async (url: string, init: { method?: string; headers: Record<string, string>; body?: string }) => {
    const request = { url, method: init.method ?? "GET", headers: init.headers, body: init.body };
    // The client would report a failure on stdout, which belongs to results.
    const response = await requireSuccess(await transport(request));
    return { ok: true, json: () => jsonOf(response), body: { getReader: () => readerOf(response) } };
  };
  return new Ollama({ host, fetch: send as unknown as typeof fetch });
}

function readerOf(response: HttpResponse) {
  const chunks = (async function* () {
    yield* response.body;
  })();
  return { read: () => chunks.next(), releaseLock: () => {} };
}
