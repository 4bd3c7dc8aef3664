import { describe, expect, it } from "vitest";
import { answerIn } from "../../src/models/answer.js";
import { httpError, Raw, WORKER } from "../rig/ollama.js";
import { ollamaFor } from "../rig/project.js";
import { open } from "./open.js";

const body = (text, status = 200) => new Raw((response) => response.writeHead(status).end(text));

/** A reply that both protocols can read. */
const saying = ({ content = "{}", thoughts = undefined, tokens = 1 as unknown, stop = "stop" }) =>
  body(
    JSON.stringify({
      ...{ message: { content, thinking: thoughts }, done_reason: stop, eval_count: tokens },
      choices: [{ message: { content, reasoning_content: thoughts }, finish_reason: stop }],
      usage: { completion_tokens: tokens },
    }),
  );

const dropped = new Raw((response) =>
  response.writeHead(200, { "content-length": 99 }).write('{"mess', () => response.destroy()),
);

describe.each(["ollama", "openai"])("a reply from %s", (api) => {
  it.each([
    ["an answer", saying({}), { text: "{}", cut_off: false, usage: { prompt_tokens: 0, output_tokens: 1 } }],
    ["an answer among the thoughts", saying({ content: "", thoughts: '{"a":1}' }), { text: '{"a":1}' }],
    ["an answer that ran out of tokens", saying({ content: "{", stop: "length" }), { cut_off: true }],
    ["a prompt that does not fit", httpError(400, "exceeds the context length"), { fault: "prompt-too-long" }],
  ])("may be %s", async (_, reply, expected) => {
    expect(await (await open([await ollamaFor(() => reply)], { api })).ask()).toMatchObject(expected);
  });

  it.each([
    [httpError(200, "the runner stopped"), "the runner stopped"],
    [body('{"error":{"message":"no such model"}}', 404), "HTTP 404: no such model"],
    [body("<html><title>Bad Gateway</title>", 502), 'HTTP 502: an HTML page ("Bad Gateway")'],
    [body("<!doctype html><h1>Sign in</h1>"), 'the reply is an HTML page ("Sign in")'],
    [body('{"message":{"con'), "cut short after 16 bytes"],
    [dropped, "cut short after 6 bytes"],
    [body(""), "the reply is empty"],
    [body("OK"), 'not a JSON object: it starts with "OK"'],
    [body("{}"), "has no message"],
    [saying({ tokens: "many" }), 'token count is "many"'],
    [saying({ tokens: -1 }), "token count is -1"],
  ])("has its fault named: %$", async (reply, reason) => {
    const { ask } = await open([await ollamaFor(() => reply)], { api });
    expect(await ask()).toEqual({ fault: "model-error", reason: expect.stringContaining(reason) });
  });

  it("draws a warning if it ignores the schema", async () => {
    const { ask, warnings } = await open([await ollamaFor(() => "```json\n{}\n```")], { api });
    expect(await ask()).toMatchObject({ text: "{}" });
    expect(warnings).toEqual([expect.stringContaining(`${WORKER} ignored the schema`)]);
  });
});

it.each([
  ['{"a":"</think> ```"}', '{"a":"</think> ```"}', false],
  ['<think>Is it {"a":0}?</think>\n{"a":1}', '{"a":1}', false],
  ['So it is one.</think>{"a":1}', '{"a":1}', false],
  ['```json\r\n{"a":1}\r\n```\r\n', '{"a":1}', true],
  ['```{"a":"``` b"}```', '{"a":"``` b"}', true],
  ['<think>\n```\n0\n```\n</think>\nHere it is:\n```\n{"a":1}\n```\nDone.', '{"a":1}', true],
  ["```\n1\n```\nor\n```\n2\n```", "```\n1\n```\nor\n```\n2\n```", true],
  ["The disk is full.", "The disk is full.", true],
])("takes the one answer out of %j", (written, text, ignored_schema) => {
  expect(answerIn(written, undefined, false)).toEqual({ text, ignored_schema, cut_off: false });
});

it("sends an OpenAI-style server the schema where llama.cpp and vLLM look for it", async () => {
  const server = await ollamaFor();
  await (await open([server], { api: "openai" })).ask();
  expect(server.chats[0].body).toMatchObject({
    response_format: { type: "json_schema", json_schema: { name: "answer", schema: { type: "object" } } },
    max_tokens: 9,
  });
});

it("lets gpt-oss think a little, under any name, and no other model", async () => {
  const server = await ollamaFor(undefined, { models: [WORKER, { name: "mine:1", details: { family: "gptoss" } }] });
  const { ask } = await open([server]);
  await ask();
  await ask("mine:1");
  expect(server.chats.map(({ body }) => [body.think, body.options.num_predict])).toEqual([
    [false, 9],
    ["low", 1033],
  ]);
});

it.each([
  ["qwen3.5:4b", "0.20.0", "Upgrade to 0.21.1"],
  ["gemma4:e2b", "0.21.1", undefined],
  ["qwen3.5:4b-mlx", "0.30.0", "MLX"],
])("says beforehand whether %s on Ollama %s is held to a schema", async (model, version, remedy) => {
  const { ask, warnings } = await open([await ollamaFor(undefined, { models: [model], version })]);
  await ask(model);
  expect(warnings).toEqual(remedy ? [expect.stringContaining(remedy)] : []);
});
