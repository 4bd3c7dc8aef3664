// A scripted model server on loopback, for faults and orchestration. It says nothing about how good a real model is.
// It speaks Ollama's protocol at `url`, and OpenAI's at `openai`.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { type AddressInfo, createServer as createTcpServer, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

// biome-ignore lint/suspicious/noExplicitAny: tests reach into schemas and requests freely
export type Json = any;

export const LEAD = "big:7b";
export const WORKER = "small:3b";

export interface Chat {
  kind: "plan" | "summary" | "review" | "recovery" | "work";
  model: string;
  body: Json;
  /** All the messages, joined. */
  prompt: string;
  system: string;
  /** The last message: the window at first, and a tool's output after that. */
  last: string;
  /** 1 for a worker's first call. */
  step: number;
  /** The plainest answer that fits the schema. For a worker with tools, it is the result alone. */
  fit: Json;
}

/** A reply other than a finished answer. */
export class Raw {
  constructor(readonly send: (response: ServerResponse) => void) {}
}

export const HANG = new Raw(() => {});
export const httpError = (status: number, error: string) => new Raw((response) => json(response, { error }, status));
export const busy = (status: 429 | 503, retryAfter?: string) =>
  new Raw((response) => response.writeHead(status, retryAfter ? { "retry-after": retryAfter } : {}).end("busy"));
export const cutOff = (content: string) =>
  new Raw((response) => json(response, { message: { content }, done: true, done_reason: "length" }));

/** Free text and tool calls, in the protocol that `chat` came in, and streamed if it asked for that. */
export function says({ body }: Chat, content: string, calls: { name: string; arguments: Json }[] = []) {
  const pieces = body.stream ? content.split(/(?= )/) : [content];
  return new Raw((response) => {
    if (body.options) {
      const tool_calls = calls.map((call) => ({ function: call }));
      const early = pieces.slice(0, -1).map((piece) => ({ message: { content: piece }, done: false }));
      const last = {
        message: { content: pieces.at(-1), tool_calls },
        done: true,
        prompt_eval_count: 100,
        eval_count: 20,
      };
      return response.end([...early, last].map((part) => `${JSON.stringify(part)}\n`).join(""));
    }
    const usage = { prompt_tokens: 100, completion_tokens: 20 };
    const tool_calls = calls.map(({ name, arguments: given }, index) => ({
      id: `call_${index}`,
      function: { name, arguments: JSON.stringify(given) },
    }));
    if (!body.stream) return json(response, { choices: [{ message: { content, tool_calls } }], usage });
    const deltas = [
      ...pieces.map((piece) => ({ content: piece })),
      ...tool_calls.flatMap(({ id, function: { name, arguments: given } }, index) => [
        { tool_calls: [{ index, id, function: { name, arguments: given.slice(0, 3) } }] },
        { tool_calls: [{ index, function: { arguments: given.slice(3) } }] },
      ]),
    ];
    const parts = [
      ...deltas.map((delta) => ({ choices: [{ delta }] })),
      { choices: [{ finish_reason: "stop" }] },
      { usage },
    ];
    return response.end(`${parts.map((part) => `data: ${JSON.stringify(part)}\n\n`).join("")}data: [DONE]\n\n`);
  });
}

/** Gives an object, a string, or a Raw. Undefined stands for `chat.fit`. */
export type Script = (chat: Chat) => unknown;

export interface OllamaOptions {
  models?: (string | Json)[];
  /** How long each call takes, and how many are worked on at a time. */
  ms?: number;
  slots?: number;
  version?: string;
  /** The bearer token that it insists on. */
  key?: string;
  /** The models that it says are in memory. By default, all. */
  running?: string[];
}

export async function scriptedOllama(script: Script = () => undefined, options: OllamaOptions = {}) {
  const { models = [LEAD, WORKER], ms = 0, slots = Infinity, version = "0.24.0", key } = options;
  const chats: Chat[] = [];
  const requests: { path: string; body: Json }[] = [];
  const stats = { busyMs: 0, inFlight: 0, mostInFlight: 0 };
  const queue: (() => void)[] = [];
  let working = 0;

  async function answer(body: Json, response: ServerResponse) {
    const chat = describe(body);
    chats.push(chat);
    stats.mostInFlight = Math.max(stats.mostInFlight, ++stats.inFlight);
    response.on("close", () => stats.inFlight--);
    if (working++ >= slots) await new Promise<void>((resolve) => queue.push(resolve));
    const started = performance.now();
    if (ms > 0) await sleep(ms);
    const reply = (await script(chat)) ?? chat.fit;
    stats.busyMs += performance.now() - started;
    working--;
    queue.shift()?.();
    if (reply instanceof Raw) return reply.send(response);
    const message = { role: "assistant", content: typeof reply === "string" ? reply : JSON.stringify(reply) };
    if (body.response_format) {
      const usage = { prompt_tokens: 100, completion_tokens: 20 };
      return json(response, { choices: [{ message, finish_reason: "stop" }], usage });
    }
    json(response, {
      model: body.model,
      message,
      done: true,
      done_reason: "stop",
      prompt_eval_count: 100,
      eval_count: 20,
    });
  }

  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request).catch(() => "")) || "null");
    requests.push({ path: request.url ?? "", body });
    const listed = models.map((model) =>
      typeof model === "string" ? { name: model, digest: `digest-of-${model}` } : model,
    );
    if (key && request.headers.authorization !== `Bearer ${key}`) json(response, { error: { message: "no" } }, 401);
    else if (["/api/chat", "/v1/chat/completions"].includes(request.url) && body) await answer(body, response);
    else if (request.url === "/v1/models") json(response, { data: listed.map(({ name }) => ({ id: name })) });
    else if (request.url === "/api/ps") json(response, { models: options.running ?? listed });
    else if (request.url === "/api/tags") json(response, { models: listed });
    else json(response, request.url === "/api/version" ? { version } : { done: true });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://127.0.0.1:${port}`,
    openai: `http://127.0.0.1:${port}/v1`,
    chats,
    requests,
    stats,
    of: (kind: Chat["kind"]) => chats.filter((chat) => chat.kind === kind),
    /** From now on it takes requests, and answers none. */
    freeze: () => void server.removeAllListeners("request"),
    /** Undoes `close`. */
    reopen: () => once(server.listen(port, "127.0.0.1"), "listening"),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** Accepts connections, and never says a word. */
export async function silentServer() {
  const sockets: Socket[] = [];
  const server = createTcpServer((socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    sockets,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function describe(body: Json): Chat {
  const contents: string[] = body.messages.map((message: Json) => message.content);
  const format = body.format ?? body.response_format?.json_schema.schema;
  const answers = format?.anyOf?.find((choice: Json) => choice.properties?.tool?.enum[0] === "answer");
  const schema = answers?.properties.result ?? format;
  const has = (name: string) => name in (schema?.properties ?? {});
  const kinds = {
    summary: has("likely_cause"),
    plan: has("slices"),
    review: has("verdict"),
    recovery: has("diagnosis"),
  };
  return {
    kind: (Object.entries(kinds).find(([, fits]) => fits)?.[0] ?? "work") as Chat["kind"],
    model: body.model,
    body,
    prompt: contents.join("\n"),
    system: contents[0] ?? "",
    last: contents.at(-1) ?? "",
    step: Math.ceil((contents.length - 1) / 2),
    fit: fitting(schema ?? {}),
  };
}

function fitting(schema: Json, name = ""): Json {
  if (schema.anyOf) return fitting(schema.anyOf[0]);
  if (schema.enum) return name === "severity" && schema.enum.includes("high") ? "high" : schema.enum[0];
  if (schema.properties) {
    return Object.fromEntries(schema.required.map((key: string) => [key, fitting(schema.properties[key], key)]));
  }
  if (schema.type === "array") return Array.from({ length: schema.minItems ?? 0 }, () => fitting(schema.items));
  return (
    { string: `some ${name.replaceAll("_", " ")}`, integer: 1, number: 1, boolean: true }[schema.type as string] ?? null
  );
}

function json(response: ServerResponse, value: unknown, status = 200) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}
