// Sending a server its key, and keeping that out of what is said of the server.
import { isLoopback, OPENAI, type Server } from "./address.js";
import { discard, httpTransport, type Transport } from "./transport.js";

/** How the host reaches a server. */
export function transportTo({ key, tunnel }: Server, signal?: AbortSignal): Transport {
  const send = httpTransport(signal, tunnel);
  if (!key) return send;
  return async (request) => {
    if (key.sent === "when-asked") {
      const response = await send(request);
      if (!wantsKey(response.status)) return response;
      await discard(response);
    }
    return send({ ...request, headers: { ...request.headers, Authorization: `Bearer ${key.secret}` } });
  };
}

export function wantsKey(status: number): boolean {
  return status === 401 || status === 403;
}

/** What to tell the operator of a server that wants another key than it got. */
export function keyProblem({ url, key }: Server): string {
  if (key) return "it refuses the key in OPENAI_API_KEY";
  if (isLoopback(url) || new URL(url).origin === OPENAI) return "it wants a key, and OPENAI_API_KEY is not set";
  return "it wants a key. Put that in OPENAI_API_KEY, and this address in OPENAI_BASE_URL to say whose key it is";
}

/** A server may quote the key in its complaint. */
export function withoutKey(text: string, { key }: Server): string {
  return key ? text.replaceAll(key.secret, "[the key]") : text;
}
