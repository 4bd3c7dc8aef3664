// The HTTP server that a sealed program takes for a model's. It runs in the lead, and listens on nothing.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { parseJson } from "../../contract/json.js";
import { clip } from "../../contract/text.js";
import type { Completion, Conversation, Refusal } from "./conversation.js";
import { chatCompletions } from "./dialects/chat-completions.js";
import type { Dialect } from "./dialects/dialect.js";
import { messages } from "./dialects/messages.js";
import { ollamaChat } from "./dialects/ollama-chat.js";
import { responses } from "./dialects/responses.js";
import type { Asking } from "./metered-model.js";

/** Ollama's own, since its JavaScript client reads no variable. */
export const MODEL_PORT = 11434;

const MAX_REQUEST_BYTES = 8 * 2 ** 20;
/** Of all the requests that are being read or answered. */
const MAX_HELD_BYTES = 8 * MAX_REQUEST_BYTES;

const ROUTES = new Map<string, Dialect>([
  ["POST /v1/chat/completions", chatCompletions],
  ["POST /v1/responses", responses],
  ["POST /v1/messages", messages],
  ["POST /api/chat", ollamaChat],
]);

/** A spent allowance is not 429, which clients would try again and again. */
const STATUSES: Record<Refusal["refused"], number> = {
  "no-route": 404,
  "bad-request": 400,
  "too-large": 413,
  "prompt-too-long": 400,
  "tokens-spent": 402,
  "model-failed": 502,
};

/** What points the makers' clients at the endpoint. They insist on a key, and any will do. */
export function clientVariables(model: string): Record<string, string> {
  const url = `http://127.0.0.1:${MODEL_PORT}`;
  return {
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_BASE: `${url}/v1`,
    OPENAI_API_KEY: "none",
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "none",
    OLLAMA_HOST: url,
    PORTHOLE_MODEL: model,
  };
}

/** Answers each connection that it is handed with `model`, whichever model the client names. */
export function modelEndpoint(
  complete: (conversation: Conversation, asking: Omit<Asking, "onCall">) => Promise<Completion | Refusal>,
  model: string,
  warn: (message: string) => void,
): (connection: Duplex) => void {
  const held = { bytes: 0 };
  const server = createServer(async (request, response) => {
    const route = `${request.method} ${request.url?.split("?")[0]}`;
    const dialect = ROUTES.get(route);
    try {
      if (!dialect) {
        const message = `${clip(route, 100)} is refused. The routes are ${[...ROUTES.keys()].join(", ")}.`;
        return refuse(response, route.includes(" /api/") ? ollamaChat : chatCompletions, {
          refused: "no-route",
          message,
        });
      }
      const asked = await read(request, response, dialect, held);
      if (!("refused" in asked)) return await answer(response, dialect, asked);
      warn("A request to the model was refused. The program that made it was told why.");
      refuse(response, dialect, asked);
    } catch {
      // The client hung up while it was sending.
      response.destroy();
    }
  });

  async function answer(response: ServerResponse, dialect: Dialect, { conversation, stream }: Asked): Promise<void> {
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const events = dialect.stream(model);
    // The status waits for the first text, so that a prompt that does not fit is still an HTTP error.
    const send = (bytes: () => string) => {
      if (!response.headersSent) response.writeHead(200, { "Content-Type": events.contentType }).write(events.start());
      response.write(bytes());
    };
    const onText = stream ? (piece: string) => send(() => events.text(piece)) : undefined;
    const reply = await complete(conversation, { model, signal: gone.signal, onText });

    if ("refused" in reply && !response.headersSent) return refuse(response, dialect, reply);
    if ("refused" in reply) send(() => events.fail(reply));
    else if (stream) send(() => events.end(reply));
    else return sendJson(response, 200, dialect.reply(reply, model));
    response.end();
  }

  return (connection) => void server.emit("connection", connection);
}

interface Asked {
  conversation: Conversation;
  stream: boolean;
}

async function read(
  request: IncomingMessage,
  response: ServerResponse,
  dialect: Dialect,
  held: { bytes: number },
): Promise<Asked | Refusal> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  let fits = true;
  response.on("close", () => {
    fits = false;
    held.bytes -= bytes;
  });
  // It is read to its end either way, or the client would see a broken pipe and not the reason.
  for await (const chunk of request as AsyncIterable<Buffer>) {
    fits &&= bytes + chunk.length <= MAX_REQUEST_BYTES && held.bytes + chunk.length <= MAX_HELD_BYTES;
    if (!fits) continue;
    chunks.push(chunk);
    bytes += chunk.length;
    held.bytes += chunk.length;
  }
  if (!fits) return { refused: "too-large", message: "A request may have 8 MB, and all that are open 64 MB." };

  const json = parseJson(Buffer.concat(chunks));
  if ("problem" in json) return { refused: "bad-request", message: `The request ${json.problem}.` };
  const { data, error } = dialect.request.safeParse(json.value);
  const problems = error?.issues.slice(0, 3).map(({ path, message }) => `${path.join(".") || "body"}: ${message}`);
  return data ?? { refused: "bad-request", message: `The request is refused. ${problems?.join("; ")}.` };
}

function refuse(response: ServerResponse, dialect: Dialect, refusal: Refusal): void {
  sendJson(response, STATUSES[refusal.refused], dialect.error(refusal));
}

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.statusCode = status;
  response.setHeader("Content-Type", "application/json").end(JSON.stringify(body));
}
