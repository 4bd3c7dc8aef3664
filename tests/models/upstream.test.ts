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
