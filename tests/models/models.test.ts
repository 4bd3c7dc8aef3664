import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { parseEndpoint } from "../../src/models/address.js";
import { Endpoints } from "../../src/models/endpoints.js";
import { safeSchema } from "../../src/models/safe-schema.js";
import { HANG, httpError, Raw, WORKER } from "../rig/ollama.js";
import { ollamaFor } from "../rig/project.js";

const call = {
  model: WORKER,
  messages: [{ role: "user" as const, content: "Hello" }],
  format: {},
  context_tokens: 512,
  answer_tokens: 9,
};
const never = new AbortController().signal;

async function open(servers: { url: string }[], more = {}) {
  const warnings: string[] = [];
  const endpoints = await Endpoints.open({
    urls: servers.map(({ url }) => url),
    slots: 1,
    allowCloud: false,
    warn: (text) => warnings.push(text),
    ...more,
  });
  onTestFinished(() => endpoints.close());
  return { endpoints, warnings, ask: async () => endpoints.call(await endpoints.lease(WORKER), call, never) };
}

it.each([
  ["gpu", "http://gpu:11434"],
  ["gpu:80", "http://gpu"],
  ["0.0.0.0", "http://127.0.0.1:11434"],
  [":9000", "http://127.0.0.1:9000"],
  ["[::]:9000", "http://[::1]:9000"],
  ["https://gpu.example/ollama/", "https://gpu.example/ollama"],
])("reads the address %s as %s", (text, url) => {
  expect(parseEndpoint(text)).toBe(url);
});

describe("endpoints", () => {
  it("gives a call to the first that has the model and a free slot, and else to the shortest queue", async () => {
    const servers = [await ollamaFor(undefined, { models: [] }), await ollamaFor(), await ollamaFor()];
    const { endpoints } = await open(servers, { slots: 2 });
    const chosen = [];
    for (let count = 0; count < 6; count++) chosen.push(await endpoints.lease(WORKER));
    expect(chosen.map(({ endpoint }) => servers.findIndex(({ url }) => url === endpoint.url))).toEqual([
      1, 1, 2, 2, 1, 2,
    ]);
    for (const lease of chosen) lease.release();
  });

  it("tells a call that it was queued after all, when one that set out with it ends first", async () => {
    const { endpoints } = await open([await ollamaFor()]);
    const [first, second, third] = [
      await endpoints.lease(WORKER),
      await endpoints.lease(WORKER),
      await endpoints.lease(WORKER),
    ];
    [first.onOvertaken, third.onOvertaken] = [vi.fn(), vi.fn()];
    second.release();
    first.release();
    third.release();
    expect([first.onOvertaken, third.onOvertaken].map((listener) => listener.mock.calls.length)).toEqual([1, 0]);
  });

  it("waits for a slow model while its server answers, and gives up on it when the server stops answering", async () => {
    const [freezing, sound] = [await ollamaFor(() => HANG), await ollamaFor()];
    const { ask, warnings } = await open([freezing, sound]);
    const ended = vi.fn();
    const asked = ask().finally(ended);
    await vi.waitFor(
      () => expect(freezing.requests.filter(({ path }) => path === "/api/tags").length).toBeGreaterThan(1),
      { timeout: 10_000 },
    );
    expect(ended).not.toHaveBeenCalled();

    freezing.freeze();
    expect(await asked).toMatchObject({ fault: "endpoint-lost" });
    expect(await ask()).toMatchObject({ cut_off: false });
    expect(warnings).toEqual([`Ollama at ${freezing.url} is out of use: no answer within 3 s.`]);
  });

  it.each([
    [
      "a prompt that does not fit",
      httpError(400, "the input length exceeds the context length"),
      { fault: "prompt-too-long" },
    ],
    [
      "an error under a 200",
      httpError(200, "the runner stopped"),
      { fault: "model-error", reason: "the runner stopped" },
    ],
    [
      "a proxy's page",
      new Raw((response) => response.writeHead(502).end("<html>Bad gateway")),
      { fault: "model-error" },
    ],
    [
      "a reply that never finished",
      new Raw((response) => response.end('{"message":{"content":"{"},"done":false}')),
      { cut_off: true },
    ],
  ])("names %s", async (_, reply, expected) => {
    expect(await (await open([await ollamaFor(() => reply)])).ask()).toMatchObject(expected);
  });

  it.each(["big:120b-cloud", "stub"])("refuses %s, which runs in a cloud, unless that is allowed", async (model) => {
    const server = await ollamaFor(undefined, {
      models: [{ name: "stub:latest", digest: "d", remote_host: "https://cloud.example" }],
    });
    const [strict, lenient] = [await open([server]), await open([server], { allowCloud: true })];
    expect(() => strict.endpoints.digest(model)).toThrow("runs in a cloud");
    expect(() => lenient.endpoints.digest(model)).not.toThrow();
  });

  it("warns of a server too old to refuse a long prompt", async () => {
    expect((await open([await ollamaFor(undefined, { version: "0.9.6" })])).warnings).toEqual([
      expect.stringContaining("may cut long prompts"),
    ]);
    expect((await open([await ollamaFor()])).warnings).toEqual([]);
  });
});

describe("the schema for the model", () => {
  it("keeps the shape, and drops what crashes the runner", () => {
    const full = z.object({
      id: z.string().regex(/\d+/).max(5000),
      tag: z.string().max(20).optional(),
      count: z.int().min(0),
      kind: z.discriminatedUnion("is", [z.object({ is: z.literal("a") }), z.object({ is: z.literal("b") })]),
    });
    const variant = (is: string) => ({ type: "object", properties: { is: { enum: [is] } }, required: ["is"] });
    expect(safeSchema(z.toJSONSchema(full))).toEqual({
      type: "object",
      properties: {
        id: { type: "string" },
        tag: { type: "string", maxLength: 20 },
        count: { type: "integer", minimum: 0 },
        kind: { anyOf: [variant("a"), variant("b")] },
      },
      required: ["id", "count", "kind"],
    });
  });

  it("unrolls a schema that refers to itself, to a bounded size", () => {
    const safe = JSON.stringify(
      safeSchema({ type: "object", properties: { left: { $ref: "#" }, right: { $ref: "#" } } }),
    );
    expect(safe).not.toContain("$ref");
    expect(safe.length).toBeLessThan(10_000);
  });
});
