import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { httpError, WORKER } from "../rig/ollama.js";
import { ollamaFor } from "../rig/project.js";
import { open } from "./open.js";
import { likeOpenai } from "./refusals.js";

const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const api = "openai";

describe.each([true, false])("OpenAI's own API, with reasoning %s", (reasoning) => {
  it("enforces a union with optional parts, and the answer comes back in the shape that was asked for", async () => {
    const note = { type: "string", maxLength: 9 };
    const found = { type: "array", items: object({ at: { type: "null" }, note }, ["at"]) };
    const format = { anyOf: [object({ tool: { enum: ["read"] } }), object({ tool: { enum: ["answer"] }, found })] };
    const reply = { tool: "answer", found: [{ at: null, note: null }] };
    const server = await ollamaFor(likeOpenai({ reasoning }, () => ({ reply })));
    const { ask } = await open([server], { api });

    expect(await ask(WORKER, format)).toMatchObject({ text: '{"tool":"answer","found":[{"at":null}]}' });
    const { body } = server.chats.at(-1);
    expect(body.response_format.json_schema.strict).toBe(true);
    expect([body.max_tokens, body.max_completion_tokens]).toEqual(reasoning ? [undefined, 4105] : [9, undefined]);

    const calls = server.chats.length;
    await ask(WORKER, format);
    expect(server.chats.length).toBe(calls + 1);
  });

  it("takes a schema that it cannot enforce as a hint", async () => {
    const server = await ollamaFor(likeOpenai({ reasoning }, () => ({ extra: { any: null } })));
    const { ask } = await open([server], { api });
    expect(await ask(WORKER, object({ extra: { type: "object" } }))).toMatchObject({ text: '{"extra":{"any":null}}' });
  });
});

it.each([
  [400, "Invalid schema for response_format 'answer': In context=(), it exceeds a limit of nesting", "model-error"],
  [400, "Unsupported parameter: 'messages'", "model-error"],
  [400, "This model's maximum context length is 8192 tokens.", "prompt-too-long"],
  [400, "Input tokens exceed the configured limit of 272000 tokens.", "prompt-too-long"],
  [400, "request (9000 tokens) exceeds the available context size (8192 tokens)", "prompt-too-long"],
  [400, "The number of tokens to keep from the initial prompt is greater than the context length", "prompt-too-long"],
])("reads %d %j as %s", async (status, message, fault) => {
  const { ask } = await open([await ollamaFor(() => httpError(status, message))], { api });
  expect(await ask()).toMatchObject({ fault, reason: expect.stringContaining(message) });
});

describe("a context that the server's slots share", () => {
  const full = httpError(500, "Context size has been exceeded.");

  it("gets one call at a time once it has overflowed", async () => {
    const server = await ollamaFor(async () => ((await sleep(30, server.stats.inFlight > 1)) ? full : undefined));
    const { insist, warnings } = await open([server], { api, slots: 4 });
    expect(await Promise.all([insist(), insist(), insist()])).toMatchObject(Array(3).fill({ text: "{}" }));
    expect(warnings).toEqual([expect.stringContaining("one at a time")]);
  });

  it("is too small for a call that overflows it alone", async () => {
    const { insist } = await open([await ollamaFor(() => full)], { api });
    expect(await insist()).toMatchObject({ fault: "prompt-too-long" });
  });
});
