import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { DEFAULT_MODELS, OPEN_WORKER } from "../../src/models/roles.js";
import { ModelSpeeds } from "../../src/models/speed.js";
import { threadsFor } from "../../src/models/threads.js";
import { busy, HANG, httpError, WORKER } from "../rig/ollama.js";
import { ollamaFor } from "../rig/project.js";
import { listen, scratch } from "../setup/fakes.js";
import { open } from "./open.js";

describe("endpoints", () => {
  it("gives a call to the first that has the model and a free slot, and else to the shortest queue", async () => {
    const servers = [await ollamaFor(undefined, { models: [] }), await ollamaFor(), await ollamaFor()];
    const { lease } = await open(servers, { slots: 2 });
    const chosen = [];
    for (let count = 0; count < 6; count++) chosen.push(await lease());
    expect(chosen.map(({ endpoint }) => servers.findIndex(({ url }) => url === endpoint.server.url))).toEqual([
      1, 1, 2, 2, 1, 2,
    ]);
    for (const one of chosen) one.release();
  });

  it("tells a call that it was queued after all, when one that set out with it ends first", async () => {
    const { lease } = await open([await ollamaFor()]);
    const [first, second, third] = [await lease(), await lease(), await lease()];
    [first.place.onOvertaken, third.place.onOvertaken] = [vi.fn(), vi.fn()];
    second.release();
    first.release();
    third.release();
    expect([first.place.onOvertaken, third.place.onOvertaken].map((listener) => listener.mock.calls.length)).toEqual([
      1, 0,
    ]);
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
    ["0.24.0", [], true],
    ["0.24.0", [WORKER], false],
    ["0.30.0", [], false],
  ])("gives up on a silent Ollama %s that runs %j: %s", async (version, running, givesUp) => {
    const server = await ollamaFor(() => HANG, { version, running });
    const { insist } = await open([server], { modelWait: 5 });
    vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());
    const endings = [];
    void insist().then((ending) => endings.push(ending));
    for (const end = Date.now() + (givesUp ? 600_000 : 60_000); Date.now() < end && endings.length === 0; ) {
      await sleep(20);
      vi.advanceTimersByTime(2000);
    }
    const reason = expect.stringContaining("its model's runner did not start");
    expect(endings).toEqual(givesUp ? [{ fault: "model-unreachable", reason }] : []);
    expect(server.chats).toHaveLength(givesUp ? 2 : 1);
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

describe("a default model that is not served", () => {
  it.each([
    ["ollama", [DEFAULT_MODELS.worker, OPEN_WORKER], DEFAULT_MODELS.worker],
    ["ollama", [OPEN_WORKER], OPEN_WORKER],
    ["ollama", ["other:1b"], DEFAULT_MODELS.worker],
    ["openai", ["Only.gguf"], "Only.gguf"],
    ["openai", ["chat", "text-embedding-nomic-embed-text-v1.5"], "chat"],
    ["openai", ["one", "two"], DEFAULT_MODELS.worker],
  ])("on %s with %j gives way to %s, and a named one never does", async (api, models, chosen) => {
    const { endpoints } = await open([await ollamaFor(undefined, { models })], { api });
    expect([endpoints.choose(DEFAULT_MODELS.worker), endpoints.choose("mistyped")]).toEqual([chosen, "mistyped"]);
  });
});

describe("a model's weights", () => {
  const serving = (more) => ollamaFor(undefined, { models: [{ name: WORKER, ...more }] });
  const weightsOn = async (servers, options = {}) => (await open(servers, options)).endpoints.weights(WORKER);

  it("are those of every server that may answer", async () => {
    const [a, b] = [await serving({ digest: "a" }), await serving({ digest: "b" })];
    expect([await weightsOn([a]), await weightsOn([a, a]), await weightsOn([b, a])]).toEqual(["a", "a", "a,b"]);
  });

  it("are unknown where they can be swapped unseen", async () => {
    expect([
      await weightsOn([await serving({ digest: "a" })], { api: "openai" }),
      await weightsOn([await serving({ digest: "a" }), await serving({})]),
      await weightsOn([await serving({ digest: "a", remote_host: "https://cloud.example" })], { allowCloud: true }),
    ]).toEqual([undefined, undefined, undefined]);
  });
});

describe("a key", () => {
  it("is sent, and is left out of a server's complaint", async () => {
    const server = await ollamaFor(() => httpError(500, "quota of made-up-key"), { key: "made-up-key" });
    const { ask } = await open([server], { api: "openai", key: "made-up-key" });
    expect(await ask()).toMatchObject({ reason: "HTTP 500: quota of [the key]" });
  });

  it("is not sent to a server that does without", async () => {
    const keys = [];
    const openai = await listen(({ headers }, response) => {
      keys.push(headers.authorization);
      response.end(JSON.stringify({ data: [{ id: WORKER }], choices: [{ message: { content: "{}" } }] }));
    });
    await (await open([{ openai }], { api: "openai", key: "made-up-key" })).ask();
    expect(keys).toEqual([undefined, undefined]);
  });

  it("is named when it is missing or wrong", async () => {
    const server = await ollamaFor(undefined, { key: "made-up-key" });
    await expect(open([server], { api: "openai" })).rejects.toThrow("OPENAI_API_KEY is not set");
    await expect(open([server], { api: "openai", key: "other" })).rejects.toThrow("refuses the key");
  });
});

describe("an outage", () => {
  it("is waited out when connections are refused, and the operator is told", async () => {
    const server = await ollamaFor();
    const { insist, warnings } = await open([server], { modelWait: 20 });
    server.close();
    const asked = insist();
    await vi.waitFor(() => expect(warnings).toContainEqual(expect.stringContaining("waits up to 20 s")), 10_000);
    await server.reopen();
    expect(await asked).toMatchObject({ text: "{}" });
  });

  it("is not tried again before Retry-After", async () => {
    const times = [];
    const server = await ollamaFor(() => (times.push(Date.now()) === 1 ? busy(429, "1") : undefined));
    expect(await (await open([server], { modelWait: 10 })).insist()).toMatchObject({ text: "{}" });
    expect(times).toHaveLength(2);
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(1000);
  });

  it.each([
    ["lasts too long", busy(503), 8],
    ["is said to last too long", busy(503, new Date(Date.now() + 3_600_000).toUTCString()), 1],
  ])("is given up on when it %s", async (_, reply, mostCalls) => {
    const server = await ollamaFor(() => reply);
    const { insist, warnings } = await open([server], { modelWait: 1 });
    expect(await insist()).toMatchObject({ fault: "model-unreachable", reason: expect.stringContaining("HTTP 503") });
    expect(warnings.at(-1)).toContain("longer than the 1 s that --model-wait allows");
    expect(server.chats.length).toBeLessThanOrEqual(mostCalls);
  });

  it("is waited out at the start only if the server says that it is busy", async () => {
    let asked = 0;
    const loading = await listen((_, response) =>
      ++asked < 3
        ? response.writeHead(503).end("Loading model")
        : response.end(JSON.stringify({ data: [{ id: "m" }] })),
    );
    const { endpoints } = await open([{ openai: loading }], { api: "openai", modelWait: 10 });
    expect(endpoints.digest("m")).toMatch(/^[0-9a-f]{64}$/);

    const absent = await ollamaFor();
    absent.close();
    await expect(open([absent], { api: "openai", modelWait: 3600 })).rejects.toThrow("connection refused");
  });
});

describe("a long call", () => {
  it("reports progress only once it has left the queue, and until it ends", async () => {
    const { lease, progress } = await open([await ollamaFor()]);
    const [first, second] = [await lease(), await lease()];
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    await first.showProgress(1500);
    const queued = second.showProgress(3500);
    await vi.advanceTimersByTimeAsync(15_000);
    first.answered(false);
    first.release();
    await queued;
    await vi.advanceTimersByTimeAsync(10_000);
    second.release();
    await vi.advanceTimersByTimeAsync(60_000);
    expect(progress).toEqual([
      `${WORKER}: 10 s so far; the time left is known after its first long call`,
      `${WORKER}: 10 s so far, about 20 s left`,
    ]);
  });

  it("teaches the next run its speed", () => {
    const path = join(scratch(), "pace.json");
    new ModelSpeeds(path).learn("m", 1500, 200_000);
    expect(new ModelSpeeds(path).describe("m", 1500, 20_000)).toBe("20 s so far, about 3 min left");
    expect(new ModelSpeeds(path).describe("m", 1500, 240_000)).toContain("longer than expected");
  });
});

it.each([
  [2, 0.3, undefined],
  [2, 1, 1],
  [2, 2, 1],
  [16, 3, undefined],
  [16, 7, 8],
  [16, 12, 4],
])("with %d cores and %d busy, gives a model %s threads", (cores, busyCores, threads) => {
  expect(threadsFor(cores, busyCores)).toBe(threads);
});
