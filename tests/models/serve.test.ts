// The endpoint for sealed programs, as the makers' own clients see it.
import { once } from "node:events";
import { createServer } from "node:net";
import { Duplex } from "node:stream";
import Anthropic from "@anthropic-ai/sdk";
import { Ollama } from "ollama";
import OpenAI from "openai";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { modelEndpoint } from "../../src/models/serve/endpoint.js";
import { MeteredModel } from "../../src/models/serve/metered-model.js";
import { httpError, type Json, Raw, says, scriptedOllama, WORKER } from "../rig/ollama.js";
import { open } from "./open.js";

const KEY = "the-users-own-key";
const parameters = { type: "object" as const, properties: { city: { type: "string" } } };
const weather = { name: "weather", arguments: { city: "Oslo" } };
const hello = [{ role: "user" as const, content: "Hello" }];

async function serve(script, { api = "ollama", maxTokens = 1e6, ms = 0 } = {}) {
  const upstream = await scriptedOllama(script, { key: api === "openai" ? KEY : undefined, ms });
  const { endpoints } = await open([upstream], { api, key: KEY });
  const calls: Json[] = [];
  const warnings: string[] = [];
  const warn = (text) => warnings.push(text);
  const models = new MeteredModel(endpoints, { maxTokens, contextTokens: 4096, warn });
  const accept = modelEndpoint(
    (asked, asking) => models.complete(asked, { ...asking, onCall: (call) => calls.push(call) }),
    WORKER,
    warn,
  );
  // A container's connection is a plain Duplex, and no socket.
  const server = createServer((socket) => accept(Duplex.from({ readable: socket, writable: socket })));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  onTestFinished(upstream.close);
  const url = `http://127.0.0.1:${(server.address() as Json).port}`;
  return {
    ...{ upstream, calls, warnings, url },
    openai: new OpenAI({ baseURL: `${url}/v1`, apiKey: "none", maxRetries: 0 }),
    anthropic: new Anthropic({ baseURL: url, apiKey: "none", maxRetries: 0 }),
    ollama: new Ollama({ host: url }),
    post: (path, body) => fetch(url + path, { method: "POST", body: JSON.stringify(body) }),
  };
}

/** Each makes a call with a tool on offer, and can answer the call that it gets. */
const CLIENTS = {
  async "Chat Completions"({ openai }, stream, history = hello) {
    const body = {
      model: "any",
      messages: history,
      tools: [{ type: "function", function: { name: "weather", parameters } }],
    };
    const { choices, usage } = await (stream
      ? openai.chat.completions.stream(body).finalChatCompletion()
      : openai.chat.completions.create(body));
    const { message } = choices[0];
    const [call] = message.tool_calls ?? [];
    return {
      text: message.content,
      call: call && { name: call.function.name, arguments: JSON.parse(call.function.arguments) },
      tokens: [usage.prompt_tokens, usage.completion_tokens],
      next: [...history, message, { role: "tool", tool_call_id: call?.id, content: "Rain" }],
    };
  },
  async Responses({ openai }, stream, history = hello) {
    const body = { model: "any", input: history, tools: [{ type: "function", name: "weather", parameters }] };
    const { output, usage } = await (stream
      ? openai.responses.stream(body).finalResponse()
      : openai.responses.create(body));
    const call = output.find(({ type }) => type === "function_call");
    return {
      text: output[0].content[0].text,
      call: call && { name: call.name, arguments: JSON.parse(call.arguments) },
      tokens: [usage.input_tokens, usage.output_tokens],
      next: [...history, ...output, { type: "function_call_output", call_id: call?.call_id, output: "Rain" }],
    };
  },
  async Messages({ anthropic }, stream, history = hello) {
    const body = {
      model: "any",
      max_tokens: 99,
      messages: history,
      tools: [{ name: "weather", input_schema: parameters }],
    };
    const { content, usage } = await (stream
      ? anthropic.messages.stream(body).finalMessage()
      : anthropic.messages.create(body));
    const call = content[1];
    const result = { type: "tool_result", tool_use_id: call?.id, content: "Rain" };
    return {
      text: content[0].text,
      call: call && { name: call.name, arguments: call.input },
      tokens: [usage.input_tokens, usage.output_tokens],
      next: [...history, { role: "assistant", content }, { role: "user", content: [result] }],
    };
  },
  async "Ollama's chat"({ ollama }, stream, history = hello) {
    const tools = [{ type: "function", function: { name: "weather", parameters } }];
    const reply = await ollama.chat({ model: "any", messages: history, tools, stream });
    const parts: Json[] = [];
    for await (const part of stream ? reply : [reply]) parts.push(part);
    const { message, prompt_eval_count, eval_count } = parts.at(-1);
    const text = parts.map((part) => part.message.content).join("");
    return {
      text,
      call: message.tool_calls?.[0].function,
      tokens: [prompt_eval_count, eval_count],
      next: [...history, { ...message, content: text }, { role: "tool", content: "Rain" }],
    };
  },
};

const WAYS = Object.keys(CLIENTS).flatMap((name) => [false, true].map((stream) => ({ name, stream })));

describe.each(["ollama", "openai"])("before an %s server", (api) => {
  it.each(WAYS)("carries a tool call and its result for $name, streamed: $stream", async ({ name, stream }) => {
    const served = await serve(
      (chat) => (chat.step === 0 ? says(chat, "Let me see…", [weather]) : says(chat, "It rains.")),
      { api },
    );

    const first = await CLIENTS[name](served, stream);
    const second = await CLIENTS[name](served, stream, first.next);

    expect(first).toMatchObject({ text: "Let me see…", call: weather, tokens: [100, 20] });
    expect(second).toMatchObject({ text: "It rains.", call: undefined });
    const { model, messages, tools } = served.upstream.chats[1].body;
    expect(model).toBe(WORKER);
    expect(tools).toEqual([{ type: "function", function: { name: "weather", parameters } }]);
    expect(messages).toMatchObject([
      hello[0],
      { role: "assistant", content: "Let me see…", tool_calls: [{ function: { name: "weather" } }] },
      { role: "tool", content: "Rain", tool_call_id: messages[1].tool_calls[0].id },
    ]);
    expect(served.calls).toMatchObject(Array(2).fill({ model: WORKER, prompt_tokens: 100, output_tokens: 20 }));
  });

  it.each(WAYS)("makes a prompt that does not fit an error for $name, streamed: $stream", async ({ name, stream }) => {
    const served = await serve(() => httpError(400, "the input length exceeds the context length"), { api });
    await expect(CLIENTS[name](served, stream)).rejects.toThrow("prompt is too long");
  });
});

it.each(Object.keys(CLIENTS))("tells %s of a stream that breaks off, and charges for it", async (name) => {
  const served = await serve(
    () => new Raw((response) => response.end('{"message":{"content":"Half"},"done":false}\n')),
  );
  const outcome = await CLIENTS[name](served, true).catch((error) => error);
  if (name === "Responses") expect(outcome).not.toHaveProperty("text");
  else expect(outcome.message).toContain("gave no answer");
  expect(served.calls).toMatchObject([{ output_tokens: 1 }]);
});

it("passes text on before the model has finished, and charges a client that then hangs up", async () => {
  const { openai, calls, upstream } = await serve(
    () => new Raw((response) => response.write('{"message":{"content":"First"}}\n')),
  );
  for await (const chunk of await openai.chat.completions.create({ model: "any", messages: hello, stream: true }))
    if (chunk.choices[0].delta.content === "First") break;
  await vi.waitFor(() => expect([calls.length, upstream.stats.inFlight]).toEqual([1, 0]));
  expect(calls[0].prompt_tokens).toBeGreaterThan(0);
});

it("sends only known fields, with its own model and context", async () => {
  const { post, upstream } = await serve((chat) => says(chat, "Hi"));
  const options = { num_ctx: 9, num_gpu: 0, temperature: 0.5, num_predict: -1 };
  const messages = [{ ...hello[0], extra: 1 }];
  await post("/api/chat", { model: "x:cloud", messages, options, keep_alive: 0, truncate: true, stream: false });
  expect(upstream.chats[0].body).toEqual({
    ...{ model: WORKER, messages: hello, stream: false, think: false, truncate: false, shift: false },
    options: { num_ctx: 4096, num_predict: 16_384, temperature: 0.5 },
  });
});

it("gives a model that must think room for that, beside its answer", async () => {
  const upstream = await scriptedOllama((chat) => says(chat, "Hi"), { models: ["gpt-oss:20b"] });
  onTestFinished(upstream.close);
  const { endpoints } = await open([upstream]);
  const models = new MeteredModel(endpoints, { maxTokens: 1e6, contextTokens: 4096, warn() {} });
  const asking = { model: "gpt-oss:20b", signal: new AbortController().signal, onCall() {} };
  await models.complete({ turns: hello, answer_tokens: 300 }, asking);
  expect(upstream.chats[0].body).toMatchObject({ think: "low", options: { num_predict: 1324 } });
});

const picture = "http://127.0.0.1:9/a.png";
const userSends = (part) => [{ role: "user", content: [part] }];

it.each([
  ["/api/pull", { model: "other" }, 404],
  ["/api/generate", { prompt: "Hi" }, 404],
  ["/api/experimental/web_fetch", { url: picture }, 404],
  ["/v1/embeddings", { input: "Hi" }, 404],
  ["/v1/messages/batches", {}, 404],
  ["/api/chat", { messages: [] }, 400],
  ["/api/chat", { messages: [{ ...hello[0], images: ["/etc/passwd"] }] }, 400],
  ["/api/chat", { messages: hello, format: { properties: { a: { $ref: picture } } } }, 400],
  ["/api/chat", { messages: [{ role: "user", content: "x".repeat(9e6) }] }, 413],
  ["/v1/chat/completions", { messages: hello, web_search_options: {} }, 400],
  ["/v1/chat/completions", { messages: hello, tools: [{ type: "web_search" }] }, 400],
  ["/v1/chat/completions", { messages: userSends({ type: "image_url", image_url: { url: picture } }) }, 400],
  ["/v1/responses", { input: "Hi", tools: [{ type: "mcp", name: "a", server_url: picture }] }, 400],
  ["/v1/responses", { input: userSends({ type: "input_file", file_url: picture }) }, 400],
  ["/v1/responses", { input: "Hi", previous_response_id: "resp_1" }, 400],
  ["/v1/messages", { messages: hello, tools: [{ type: "web_search_20250305", name: "web_search" }] }, 400],
  ["/v1/messages", { messages: hello, mcp_servers: [{ type: "url", url: picture }] }, 400],
  ["/v1/messages", { messages: userSends({ type: "document", source: { type: "url", url: picture } }) }, 400],
])("refuses case %# at %s, and asks the server nothing", async (path, body, status) => {
  const { post, upstream } = await serve((chat) => says(chat, "Hi"));
  const probes = upstream.requests.length;
  const refused = await post(path, body);
  expect([refused.status, upstream.requests.length]).toEqual([status, probes]);
  expect(await refused.json()).toHaveProperty("error");
  expect((await post("/v1/messages?beta=true", { messages: hello })).status).toBe(200);
});

it("stops at the allowance, however many calls come at once", async () => {
  const { post, upstream, warnings } = await serve((chat) => says(chat, "Hi"), { maxTokens: 300, ms: 10 });
  const replies = await Promise.all(Array.from({ length: 8 }, () => post("/v1/responses", { input: "Hi" })));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 402, 402, 402, 402, 402]);
  expect(upstream.chats.map(({ body }) => body.options.num_predict)).toEqual([300, 180, 60]);
  expect(warnings[0]).toContain("--max-tokens");
});

it("keeps the server's own words from the program, and the key from everyone", async () => {
  const { post, warnings } = await serve(() => httpError(403, `account acme may not use ${KEY}`), { api: "openai" });
  expect(await (await post("/v1/chat/completions", { messages: hello })).text()).not.toMatch(/acme|own-key/);
  expect(warnings).toEqual(["A call to the model failed: HTTP 403: account acme may not use [the key]."]);
});
