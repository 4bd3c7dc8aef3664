import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { converse } from "../../src/models/serve/upstream.js";

it("gives up on a streamed reply that never ends", async () => {
  function* endless() {
    for (;;) yield Buffer.from(`${" ".repeat(2 ** 20)}\n`);
  }
  const transport = async () => ({ status: 200, body: endless() });
  const call = { turns: [], model: "any", context_tokens: 1, onText: () => {} };
  expect(await converse({ api: "ollama", url: "http://model.test" }, transport, call, new Set())).toEqual({
    fault: "model-error",
    reason: "the reply is larger than 64 MB",
  });
});

it("lets go of a streamed reply once it holds an error, whatever then happens to the connection", async () => {
  const body = new PassThrough();
  body.write('{"error": "the runner died"}\n');
  const transport = async () => ({ status: 200, body });
  const call = { turns: [], model: "any", context_tokens: 1, onText: () => {} };
  const reply = await converse({ api: "ollama", url: "http://model.test" }, transport, call, new Set());
  expect(reply).toEqual({ fault: "model-error", reason: "the runner died" });
  // An error that nothing listens for would end the process, and fails the test run.
  body.destroy(new Error("aborted"));
  await sleep(20);
});
