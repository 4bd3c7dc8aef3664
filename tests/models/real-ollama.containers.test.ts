// Triage on a real model, served by the real Ollama that `npm test` sets up.
import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, inject, it, onTestFinished, vi } from "vitest";
import { triageJob } from "../../src/index.js";
import { ollamaAt } from "../../src/models/client.js";
import { findOllama } from "../../src/setup/ollama.js";
import { privateHome } from "../../src/setup/private-home.js";
import { silentServer } from "../rig/ollama.js";
import { failingLogs, project } from "../rig/project.js";

const [engine] = inject("engines");
const triage = triageJob({ paths: ["logs"] });
const SLOW = { timeout: 600_000 };

/** Its threads wait for each other by spinning, which takes many minutes while other tests hold the cores. */
async function modelOnOneThread() {
  const { PORTHOLE_TEST_OLLAMA: url, PORTHOLE_TEST_MODEL: from } = process.env;
  if (!url || !from) throw new Error("Run this through `npm test`, which starts Ollama with a real model.");
  const model = `porthole-test:${process.pid}`;
  await ollamaAt(url).create({ model, from, parameters: { num_thread: 1 } });
  onTestFinished(() => ollamaAt(url).delete({ model }));
  return { url, model };
}

/** A second Ollama on the same models. Gives the way to kill it, with its runners. */
function startOllama(url: string) {
  const { root, models } = privateHome(process.env);
  const env = { HOME: root, OLLAMA_HOST: url, OLLAMA_MODELS: models, OLLAMA_NO_CLOUD: "1", OLLAMA_NOPRUNE: "1" };
  const server = spawn(findOllama(process.env), ["serve"], { env, stdio: "ignore", detached: true });
  const kill = () => void (server.exitCode ?? server.signalCode ?? process.kill(-server.pid, "SIGKILL"));
  onTestFinished(kill);
  return kill;
}

it("gives accepted findings", SLOW, async () => {
  const { url, model } = await modelOnOneThread();
  const { run } = project(failingLogs("api"), engine);
  const { results, usage } = await run(triage, { ollama: [url], leadModel: model, workerModel: model });

  expect(results).toMatchObject([
    { accepted: true, citations: expect.arrayContaining([expect.objectContaining({ file: "api.log" })]) },
  ]);
  expect(results[0].attempts.at(-1).receipt.model_digest).toMatch(/^[0-9a-f]{64}$/);
  expect(usage.output_tokens).toBeGreaterThan(10);
});

// With OLLAMA_HOST, the model is in the developer's own Ollama, and there is no private store to serve.
it.skipIf(process.env.OLLAMA_HOST && !process.env.CI)(
  "loses no slice when Ollama is killed for 5 s",
  SLOW,
  async () => {
    const { model } = await modelOnOneThread();
    const { url, close } = await silentServer();
    close();
    const kill = startOllama(url);
    await vi.waitFor(() => ollamaAt(url).list(), 60_000);

    const { run, eventsOf } = project(failingLogs("api"), engine);
    const job = { inputs: ["logs"], workers: triage.workers, recovery: { retries: 0 } };
    const running = run(job, { ollama: [url], leadModel: model, workerModel: model });
    await vi.waitFor(() => expect(eventsOf("attempt-started")).toHaveLength(1), 60_000);
    kill();
    await sleep(5000);
    startOllama(url);

    expect(await running).toMatchObject({
      status: "complete",
      results: [{ accepted: true }],
      warnings: expect.arrayContaining([expect.stringContaining("waits up to 60 s")]),
    });
  },
);
