import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DEFAULT_MODELS, OPEN_WORKER } from "../../src/models/roles.js";
import { CATALOGUE, LICENCES } from "../../src/setup/catalogue.js";
import { ensureModel, SMALL_MODELS, workerChoices } from "../../src/setup/models.js";
import { fakeOllama, listen, machine, sha256 } from "./fakes.js";

const FILES = { "config.json": "{}", "model.safetensors": "weights", "README.md": "", "../model.safetensors": "" };

/** A machine whose hub serves SmolLM2 and refuses the rest. */
async function withHub({ offline = false, served = FILES } = {}) {
  const asked: string[] = [];
  const hub = await listen(({ url = "" }, response) => {
    asked.push(url);
    if (!url.includes("SmolLM2")) return response.writeHead(403).end();
    if (!url.startsWith("/api/")) return response.end(served[url.split("/main/")[1] as keyof typeof FILES]);
    const listing = Object.entries(FILES).map(([path, body]) => ({
      path,
      size: body.length,
      lfs: path.endsWith("safetensors") ? { oid: sha256(body) } : undefined,
    }));
    return response.end(JSON.stringify(listing));
  });
  return { ...machine({ offline, env: { HF_ENDPOINT: `${hub}/` } }), asked };
}

test("a model that is there is used", async () => {
  const [ollama, { context, asked }] = [await fakeOllama({ has: ["mine:latest"] }), await withHub()];
  expect(await ensureModel([ollama.url], ["mine"], context)).toBe("mine");
  expect([ollama.calls, asked]).toEqual([[], []]);
});

test("a missing model is pulled to each endpoint, with progress", async () => {
  const library = ["qwen2.5:3b"];
  const [first, second] = [await fakeOllama({ library }), await fakeOllama({ library })];
  const { context, said, asked } = await withHub();
  await ensureModel([first.url, second.url], library, context);
  expect([[...first.models], [...second.models], asked]).toEqual([library, library, []]);
  expect(said).toContain("pulling a1 4/8");
});

test("with the library out of reach, the publisher's weights are imported and then deleted", async () => {
  const [ollama, { context, cache }] = [await fakeOllama(), await withHub()];
  await ensureModel([ollama.url], ["smollm2:360m"], context);

  expect([...ollama.blobs.values()]).toEqual(["{}", "weights"]);
  const [pull, convert, quantize] = ollama.calls;
  expect(pull?.path).toBe("/api/pull");
  expect(convert?.body.files).toEqual({
    "config.json": `sha256:${sha256("{}")}`,
    "model.safetensors": `sha256:${sha256("weights")}`,
  });
  expect(quantize?.body).toMatchObject({
    quantize: "q8_0",
    template: expect.stringContaining("<|im_start|>assistant"),
    parameters: { stop: expect.arrayContaining(["<|im_end|>"]) },
  });
  expect([...ollama.models]).toEqual(["smollm2:360m"]);
  expect(readdirSync(join(cache, "downloads"))).toEqual([]);
});

test("offline, the library is not asked", async () => {
  const [ollama, { context }] = [
    await fakeOllama({ library: ["smollm2:360m", "other"] }),
    await withHub({ offline: true }),
  ];
  await ensureModel([ollama.url], ["smollm2:360m"], context);
  await expect(ensureModel([ollama.url], ["other"], context)).rejects.toThrow(/can import only .*smollm2:360m/);
  expect(ollama.calls.map(({ path }) => path)).not.toContain("/api/pull");
});

test("weights that fail their checksum never reach Ollama", async () => {
  const { context } = await withHub({ served: { ...FILES, "model.safetensors": "altered" } });
  const ollama = await fakeOllama();
  await expect(ensureModel([ollama.url], ["smollm2:360m"], context)).rejects.toThrow("checksum");
  expect([[...ollama.blobs.values()], ollama.models.size]).toEqual([["{}"], 0]);
});

test("the next choice stands in for one that cannot be had, and the reason is given", async () => {
  const [ollama, { context, said }] = [await fakeOllama(), await withHub()];
  expect(await ensureModel([ollama.url], SMALL_MODELS, context)).toBe("smollm2:1.7b");
  expect(said).toContainEqual(expect.stringMatching(/Could not get qwen2.5:1.5b: .* 403. Trying smollm2:1.7b/));
});

test("a cloud model is not fetched, though the library has it", async () => {
  const [ollama, { context }] = [await fakeOllama({ library: ["big:cloud"] }), await withHub()];
  await expect(ensureModel([ollama.url], ["big:cloud"], context)).rejects.toMatchObject({ code: "model" });
  expect(ollama.calls).toEqual([]);
});

test("the research-only worker is kept where it is served, and otherwise only open ones are fetched", async () => {
  const [served, bare] = [
    await fakeOllama({ has: [DEFAULT_MODELS.worker] }),
    await fakeOllama({ library: [OPEN_WORKER] }),
  ];
  expect(await workerChoices([served.url])).toEqual([DEFAULT_MODELS.worker]);

  const { context, said } = await withHub();
  const choices = await workerChoices([bare.url]);
  expect(new Set(choices.map((model) => LICENCES.get(model)))).toEqual(new Set(["Apache-2.0"]));
  await ensureModel([bare.url], choices, context);
  expect(said[0]).toBe("Pulling granite3.3:2b (Apache-2.0)");
});

test("every model that can be imported has its licence named", () => {
  expect([...LICENCES.keys()]).toEqual(expect.arrayContaining([...CATALOGUE.keys()]));
});

test("the defaults and the small models can be imported", () => {
  expect([...CATALOGUE.keys()]).toEqual(expect.arrayContaining([...Object.values(DEFAULT_MODELS), ...SMALL_MODELS]));
});
