import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, it, onTestFinished, vi } from "vitest";
import { triageJob } from "../../src/index.js";
import { HANG, httpError, LEAD, WORKER } from "../rig/ollama.js";
import { containersOf, failingLogs, ollamaFor, project } from "../rig/project.js";

const [engine] = inject("engines");
const triage = triageJob({ paths: ["logs"] });
const perFile = (worker = {}) => ({ inputs: ["logs"], workers: [{ name: "w", task: "Read", ...worker }] });

describe("scheduling", () => {
  it("starts containers while the lead is still planning, and has the model loaded with a real call's options", async () => {
    const { run, eventsOf } = project(failingLogs("api", "db"), engine);
    const waiting = async () =>
      (await containersOf(engine, eventsOf("run-started")[0].run_id)).filter(({ State }) => State === "running");
    const ollama = await ollamaFor(async ({ kind }) => {
      if (kind === "plan") await vi.waitFor(async () => expect(await waiting()).toHaveLength(2), { timeout: 60_000 });
    });
    await run(triage, { ollama: [ollama.url] });

    const warming = ollama.requests.filter(({ path }) => path === "/api/generate");
    expect(warming).toMatchObject([{ body: { model: WORKER, shift: false, options: { num_ctx: 8192 } } }]);
    expect(new Set(ollama.chats.map(({ body }) => body.options.num_ctx))).toEqual(new Set([8192]));
    expect(new Set(ollama.of("work").map(({ system }) => system)).size).toBe(1);
    expect(ollama.of("work")[0].last).toMatch(/\.log, again:\n\d+\| .*ERROR.*\n\nFind the line/);
  });

  it("holds escalations back until the cheap model is done", async () => {
    const ollama = await ollamaFor(({ model, fit }) => (model === WORKER && fit.slice_id < "s3" ? "nonsense" : fit));
    await project(failingLogs("a", "b", "c", "d"), engine).run(perFile(), { ollama: [ollama.url], concurrency: 1 });
    expect(ollama.chats.map(({ model }) => model)).toEqual([WORKER, WORKER, WORKER, WORKER, LEAD, LEAD]);
  });

  describe.each(["host", "relay"] as const)("over the %s network", (network) => {
    it("records the digest of the model that answered, where two endpoints have different ones", async () => {
      const build = (digest) =>
        ollamaFor(({ fit }) => ({ ...fit, finding: digest }), { ms: 1500, models: [LEAD, { name: WORKER, digest }] });
      const ollama = [(await build("first")).url, (await build("second")).url];
      const { results } = await project(failingLogs(..."abcd"), engine).run(perFile(), { ollama, network });
      const pairs = results.map(({ result, attempts }) => `${result.finding} ${attempts[0].receipt.model_digest}`);
      expect(new Set(pairs)).toEqual(new Set(["first first", "second second"]));
    });

    it("does not count time in Ollama's queue against a worker, though it counts the call itself", async () => {
      const ollama = await ollamaFor(({ fit }) => (fit.slice_id === "s6" ? HANG : fit), { ms: 700, slots: 1 });
      const { run } = project(failingLogs(..."abcdef"), engine);
      const job = perFile({ budget: { seconds: 3 }, on_failure: "fail" });
      const { results } = await run(job, { ollama: [ollama.url], network, concurrency: 6 });
      expect(results.map(({ attempts }) => attempts[0].cause)).toEqual([null, null, null, null, null, "timeout"]);
    });

    it("tries another endpoint after one that lists its models has let a call hang", async () => {
      const [wedged, sound] = [await ollamaFor(() => HANG), await ollamaFor()];
      const job = perFile({ budget: { seconds: 3 } });
      const { results } = await project(failingLogs("a"), engine).run(job, {
        ollama: [wedged.url, sound.url],
        network,
      });
      expect(results).toMatchObject([{ attempts: [{ cause: "timeout" }, { outcome: "accepted" }] }]);
    });

    it.each(["stops", "only gives errors"])(
      "spreads calls over two endpoints, and goes on when one %s midway",
      async (how) => {
        const { run, eventsOf } = project(failingLogs(..."abcde"), engine);
        const until = (check) => vi.waitFor(check, { timeout: 60_000 });
        // Each server waits for its turn: one answer from the first, then its errors, then the second's answers.
        const failing = await ollamaFor(async () => {
          if (failing.chats.length === 1) return undefined;
          await until(() => expect(eventsOf("task-ended")).not.toHaveLength(0));
          if (how === "stops") failing.close();
          return httpError(500, "out of memory");
        });
        const outOfUse = expect.stringContaining(`${failing.url} is out of use`);
        const sound = await ollamaFor(async () => {
          await until(() => expect(eventsOf("warning").map(({ message }) => message)).toContainEqual(outOfUse));
        });
        const result = await run(perFile(), { ollama: [failing.url, sound.url], network });

        expect(result.status).toBe("complete");
        expect(failing.chats.length).toBeGreaterThan(1);
        expect(sound.chats).toHaveLength(4);
        expect(result.warnings).toContainEqual(outOfUse);
      },
    );
  });
});

describe("the cache", () => {
  function cached(files = failingLogs("api", "db")) {
    const made = project(files, engine);
    const home = mkdtempSync(join(made.env.XDG_CACHE_HOME ?? made.env.HOME, "..", "porthole-test-"));
    onTestFinished(() => rmSync(home, { recursive: true, force: true }));
    const run = (job, ollama, more = {}) =>
      made.run(job, { ollama: [ollama.url], cache: true, env: { ...made.env, XDG_CACHE_HOME: home }, ...more });
    return { ...made, run, home, entries: join(home, "porthole/results") };
  }

  it("answers the same logs again with no container and no call, and marks the results", async () => {
    const { run, eventsOf } = cached();
    const ollama = await ollamaFor(({ kind, model, fit }) =>
      kind === "work" && model === WORKER && fit.slice_id === "s2" ? "nonsense" : fit,
    );
    const first = await run(triage, ollama);
    const [calls, containers] = [ollama.requests.filter(({ body }) => body).length, eventsOf("attempt-started").length];
    const second = await run(triage, ollama);

    expect(second.results).toMatchObject(first.results.map(({ result }) => ({ result, cached: true })));
    expect(second.summary).toBe(first.summary);
    expect([ollama.requests.filter(({ body }) => body).length, eventsOf("attempt-started").length]).toEqual([
      calls,
      containers,
    ]);
    expect((await run(triage, ollama, { cache: false })).results.some(({ cached }) => cached)).toBe(false);
  });

  it("misses when the window, the contract or the model's digest differs, and hits under another slice id", async () => {
    const { run, write } = cached(failingLogs("db"));
    const [ollama, retrained] = [
      await ollamaFor(),
      await ollamaFor(undefined, { models: [LEAD, { name: WORKER, digest: "new" }] }),
    ];
    const hits = async (job, server = ollama) => (await run(job, server)).results.map(({ cached }) => cached ?? false);
    await hits(perFile());

    expect(await hits(perFile({ task: "Read closely" }))).toEqual([false]);
    expect(await hits(perFile(), retrained)).toEqual([false]);
    write({ "logs/a.log": "new\n" });
    expect(await hits(perFile())).toEqual([false, true]);
  });

  it("validates a hit again", async () => {
    const { run, entries } = cached(failingLogs("db"));
    const ollama = await ollamaFor();
    await run(perFile(), ollama);
    const entry = join(entries, readdirSync(entries)[0]);
    writeFileSync(entry, readFileSync(entry, "utf8").replace("db.log:1", "db.log:500"));
    const { results } = await run(perFile(), ollama);

    expect(results[0]).toMatchObject({ accepted: true, citations: [{ line: 1 }] });
    expect(ollama.chats).toHaveLength(2);
  });
});
