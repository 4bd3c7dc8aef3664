// Reading what a model server sends back, and naming what is wrong with it.
import { messageOf, systemCode } from "../contract/errors.js";
import type { ModelFault, Usage } from "../contract/frames.js";
import { isRecord, parseJson } from "../contract/json.js";
import { clip } from "../contract/text.js";
import type { HttpResponse, Transport } from "./transport.js";

const MAX_RESPONSE_BYTES = 8 * 2 ** 20;
const BUSY_STATUSES = [429, 503];

/** The word "context" is not enough: OpenAI's complaints about a schema start with "In context". */
const TOO_LONG =
  /context[ _-](length|size|window|limit)|maximum context|too (long|many tokens)|exceeds? .*(context|tokens)/i;

/** The server answered, but not as its protocol says. */
export class BadResponse extends Error {}

export class HttpError extends BadResponse {
  readonly retryAfterMs: number | undefined;

  constructor(
    readonly status: number,
    body: string,
    retryAfter?: string,
  ) {
    super(`HTTP ${status}: ${clip(explanationIn(body), 300) || "no reason given"}`);
    this.retryAfterMs = retryAfter === undefined ? undefined : delayMsOf(retryAfter);
  }
}

export async function requireSuccess(response: HttpResponse): Promise<HttpResponse> {
  if (response.status >= 200 && response.status < 300) return response;
  throw new HttpError(response.status, await textOf(response), response.headers?.["retry-after"]);
}

export async function postJson(url: string, body: object, transport: Transport): Promise<HttpResponse> {
  const headers = { "Content-Type": "application/json" };
  return requireSuccess(await transport({ url, method: "POST", headers, body: JSON.stringify(body) }));
}

export async function jsonOf(response: HttpResponse): Promise<Record<string, unknown>> {
  const body = (await textOf(response)).trim();
  const json = parseJson(body);
  if ("value" in json && isRecord(json.value)) {
    if (json.value.error) throw new BadResponse(clip(explanationIn(body), 300));
    return json.value;
  }
  if (body === "") throw new BadResponse("the reply is empty");
  if (body.startsWith("<")) throw new BadResponse(`the reply is ${describePage(body)}`);
  if (body.startsWith("{") && !body.endsWith("}")) throw new BadResponse(cutShort(Buffer.byteLength(body)));
  throw new BadResponse(`the reply is not a JSON object: it starts with ${JSON.stringify(clip(body, 60))}`);
}

/** Budgets are kept by these counts. A server may leave them out, as Ollama does for a prompt that it had cached. */
export function usageOf(promptTokens: unknown, outputTokens: unknown, startedMs: number): Usage {
  const count = (given: unknown) => {
    const tokens = given ?? 0;
    if (typeof tokens === "number" && Number.isSafeInteger(tokens) && tokens >= 0) return tokens;
    throw new BadResponse(`the reply's token count is ${clip(JSON.stringify(given), 40)}, not a whole number`);
  };
  return { prompt_tokens: count(promptTokens), output_tokens: count(outputTokens), ms: Date.now() - startedMs };
}

export function faultOf(error: unknown): ModelFault {
  const reason = messageOf(error);
  if (!(error instanceof BadResponse)) {
    const hungUp = systemCode(error) === "ECONNRESET";
    return { fault: "model-unreachable", reason: hungUp ? "the server closed the connection with no reply" : reason };
  }
  if (!(error instanceof HttpError)) return { fault: "model-error", reason };
  if (BUSY_STATUSES.includes(error.status))
    return { fault: "model-unreachable", reason, retry_after_ms: error.retryAfterMs ?? 0 };
  const tooLong = error.status === 413 || (error.status === 400 && TOO_LONG.test(reason));
  return { fault: tooLong ? "prompt-too-long" : "model-error", reason };
}

/** The body's chunks, which end in an error once there are more than `maxBytes`. */
export async function* chunksOf({ body }: HttpResponse, maxBytes: number): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  try {
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw new BadResponse(`the reply is larger than ${maxBytes / 2 ** 20} MB`);
      yield chunk;
    }
  } catch (error) {
    throw systemCode(error) === "ECONNRESET" ? new BadResponse(cutShort(bytes)) : error;
  }
}

async function textOf(response: HttpResponse): Promise<string> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of chunksOf(response, MAX_RESPONSE_BYTES)) chunks.push(chunk);
  return Buffer.concat(chunks).toString();
}

function cutShort(bytes: number): string {
  return `the reply was cut short after ${bytes} bytes`;
}

/** Ollama sends `{"error": TEXT}`, OpenAI `{"error": {"message": TEXT}}`, and some servers `{"message": TEXT}`. */
function explanationIn(body: string): string {
  const json = parseJson(body);
  if ("problem" in json) return body.trim().startsWith("<") ? describePage(body) : body.trim();
  const error = isRecord(json.value) ? (json.value.error ?? json.value) : json.value;
  const message = isRecord(error) ? error.message : error;
  return typeof message === "string" ? message : body.trim();
}

function describePage(html: string): string {
  const title = /<(?:title|h1)>([^<]{1,100})/i.exec(html)?.[1]?.trim();
  return `an HTML page${title ? ` (${JSON.stringify(title)})` : ""}, as a proxy or a sign-in page would send`;
}

/** `Retry-After` is a number of seconds, or a date. */
function delayMsOf(retryAfter: string): number | undefined {
  const ms = /^\d{1,9}(\.\d+)?$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return ms > 0 ? Math.ceil(ms) : undefined;
}
