import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, inject, test, vi } from "vitest";
import { doctorCommand } from "../../src/cli/doctor.js";
import { setupCommand } from "../../src/cli/setup.js";
import { ollamaFor } from "../rig/project.js";
import { deadAddress, fakeOllama, listen, scratch } from "./fakes.js";

const DEFAULTS = ["qwen2.5:7b", "granite3.3:2b"];

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

async function run(env: Record<string, string>, command: () => Promise<number>) {
  const hub = await listen((_, response) => response.writeHead(403).end());
  for (const [name, value] of Object.entries({ PORTHOLE_OFFLINE: "0", HF_ENDPOINT: hub, ...env }))
    vi.stubEnv(name, value);
  const lines: string[] = [];
  vi.spyOn(console, "log").mockImplementation((line) => lines.push(line));
  vi.spyOn(process.stdout, "write").mockImplementation((text) => lines.push(String(text)) > 0);
  vi.spyOn(process.stderr, "write").mockReturnValue(true);
  return { status: await command(), stdout: lines.join("\n") };
}

describe.each(inject("engines").slice(0, 1))("on $kind", ({ env }) => {
  test("doctor names what is missing and fetches nothing, set-up fetches it, and doctor then passes", async () => {
    const { url, calls } = await fakeOllama({ library: DEFAULTS });
    const flags = { ollama: [url] };

    const before = await run(env, () => doctorCommand(flags));
    expect(before.status).toBe(2);
    expect(before.stdout).toMatch(/failed +model +qwen2.5:7b \(lead\) is not pulled\n +Run `porthole setup --ollama /);
    expect(calls).toEqual([]);

    const setup = await run(env, () => setupCommand(flags));
    expect([setup.status, setup.stdout.split("\n").at(-1)]).toEqual([
      0,
      `  porthole triage ./logs --ollama ${url} --worker-model granite3.3:2b`,
    ]);

    const after = await run(env, () => doctorCommand({ ...flags, json: true }));
    expect(after.status).toBe(0);
    expect(JSON.parse(after.stdout)).toMatchObject({
      ok: true,
      checks: ["node", "engine", "image", "ollama", "model", "model"].map((part) => ({ part, status: "ok" })),
    });
  });

  test("both take their endpoint and all their models from a configuration", async () => {
    const { url } = await fakeOllama({ has: DEFAULTS, library: ["judge:1b"] });
    const config = join(scratch(), "porthole.yaml");
    writeFileSync(config, `version: 1\nollama: ${url}\nreviewer_model: judge:1b\n`);
    const unset = { ...env, OLLAMA_HOST: "" };
    expect((await run(unset, () => doctorCommand({ config }))).stdout).toContain("judge:1b (reviewer) is not pulled");
    await run(unset, () => setupCommand({ config }));
    expect((await run(unset, () => doctorCommand({ config }))).status).toBe(0);
  });

  test("a default that cannot be had gives way, with the flags to use, and a chosen model does not", async () => {
    const ollama = [(await fakeOllama({ has: ["qwen2.5:3b"], library: ["smollm2:1.7b"] })).url];
    const { stdout } = await run(env, () => setupCommand({ ollama }));
    expect(stdout).toMatch(/qwen2.5:3b \(Qwen Research licence.*--lead-model smollm2:1.7b$/s);
    await expect(run(env, () => setupCommand({ ollama, leadModel: "mistyped" }))).rejects.toThrow("mistyped");
  });

  test("doctor only warns of a dead endpoint beside a live one, and of an old Ollama", async () => {
    const ollama = [await deadAddress(), (await fakeOllama({ has: DEFAULTS, version: "0.9.0" })).url];
    const { status, stdout } = await run(env, () => doctorCommand({ ollama }));
    expect(status).toBe(0);
    expect(stdout).toMatch(/warning +ollama .*connection refused\n.*\nwarning +ollama .*0\.9\.0 cuts long prompts/);
  });

  test("with an OpenAI-style server, set-up fetches no model, and doctor says which one is used", async () => {
    const server = await ollamaFor(undefined, { models: ["only.gguf"] });
    const openai = [server.openai];
    expect((await run(env, () => setupCommand({ openai }))).stdout).toContain(`./logs --openai ${server.openai}`);
    expect(server.requests).toEqual([]);
    const { status, stdout } = await run(env, () => doctorCommand({ openai, leadModel: "other" }));
    expect(status).toBe(2);
    expect(stdout).toMatch(
      /ok +openai .*\nfailed +model +other \(lead\) is not served\n.*\nok +model +only.gguf \(worker/,
    );
  });

  test("doctor fails an unknown runtime and a cloud model", async () => {
    const ollama = [(await fakeOllama({ has: [...DEFAULTS, "big:cloud"] })).url];
    const { status, stdout } = await run(env, () =>
      doctorCommand({ ollama, runtime: "absent", leadModel: "big:cloud" }),
    );
    expect(status).toBe(2);
    expect(stdout).toMatch(/failed +engine .*"absent"[\s\S]*failed +model +big:cloud \(lead\) runs in a cloud/);
  });
});

test("doctor reports every failure, each with its remedy", async () => {
  const ollama = [await deadAddress()];
  const env = { DOCKER_HOST: `unix://${scratch()}/absent.sock` };
  const { status, stdout } = await run(env, () => doctorCommand({ ollama, json: true }));
  expect(status).toBe(2);
  expect(JSON.parse(stdout).checks.slice(1)).toMatchObject(
    ["engine", "ollama"].map((part) => ({ part, status: "failed", remedy: expect.stringContaining("Start") })),
  );
});
