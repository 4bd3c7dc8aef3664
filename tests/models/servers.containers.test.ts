import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, it } from "vitest";
import { triageJob } from "../../src/index.js";
import { busy, HANG } from "../rig/ollama.js";
import { failingLogs, ollamaFor, project } from "../rig/project.js";
import { likeOpenai } from "./refusals.js";

const [engine] = inject("engines");
const triage = triageJob({ paths: ["logs"] });

it("runs on an OpenAI-style server's one model, and takes a fenced answer with a warning", async () => {
  const server = await ollamaFor(
    ({ kind, fit }) => (kind === "work" ? `\`\`\`json\n${JSON.stringify(fit)}\n\`\`\`` : fit),
    {
      models: ["only.gguf"],
    },
  );
  const { cli } = project(failingLogs("api"), engine);
  const { stdout, code } = await cli(["triage", "logs", "--json", "--no-cache", "--openai", server.openai]);

  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    results: [{ accepted: true, attempts: [{ model: "only.gguf", tokens: 120 }] }],
    warnings: expect.arrayContaining([expect.stringContaining("only.gguf ignored the schema")]),
  });
  expect(new Set(server.requests.map(({ path }) => path))).toEqual(new Set(["/v1/models", "/v1/chat/completions"]));
});

it("triages on a server that refuses what OpenAI's does, and keeps none of its answers for the next run", async () => {
  const server = await ollamaFor(likeOpenai({ reasoning: true }));
  const { run, eventsOf } = project(failingLogs("api"), engine);
  for (const calls of [2, 4]) {
    const { status, warnings } = await run(triage, { openai: [server.openai], cache: true });
    expect([status, warnings, eventsOf("model-call").length]).toEqual(["complete", [], calls]);
  }
  expect(server.chats.at(-1).body.response_format.json_schema.strict).toBe(true);
});

it("keeps a key on the host and out of the record, even when asked for the host's network", async () => {
  const key = "made-up-key-4711";
  const server = await ollamaFor(undefined, { key });
  const { run, env, runsDir, eventsOf } = project(failingLogs("api"), engine);
  const { results } = await run(triage, {
    openai: [server.openai],
    network: "host",
    env: { ...env, OPENAI_API_KEY: key },
  });

  expect(results).toMatchObject([{ accepted: true }]);
  expect(eventsOf("model-call").map(({ source }) => source)).toEqual(["host", "host"]);
  const stored = readdirSync(runsDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"))
    .join();
  expect(stored).toContain(server.openai);
  expect(stored).not.toContain(key);
});

it.each(["auto", "relay"] as const)(
  "loses no slice when its one server is busy and then dies, on the %s network",
  async (network) => {
    let calls = 0;
    const server = await ollamaFor(({ kind }) => {
      if (kind !== "work" || ++calls > 3) return undefined;
      if (calls < 3) return busy(503, "1");
      server.close();
      setTimeout(server.reopen, 2000);
      return HANG;
    });
    const { run } = project(failingLogs("api", "db"), engine);
    const noRetries = { ...triage, recovery: { retries: 0 } };
    const { status, warnings } = await run(noRetries, { ollama: [server.url], network });

    expect(status).toBe("complete");
    expect(warnings).toContainEqual(expect.stringContaining("waits up to 60 s"));
  },
);
