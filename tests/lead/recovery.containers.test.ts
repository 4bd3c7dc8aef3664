import { describe, expect, inject, it } from "vitest";
import { z } from "zod";
import { exitCodeOf, verify } from "../../src/index.js";
import { HANG, httpError, LEAD, WORKER } from "../rig/ollama.js";
import { ollamaFor, project } from "../rig/project.js";

const [engine] = inject("engines");
const lines = Array.from({ length: 60 }, (_, index) => `line ${index + 1}\n`).join("");
const files = {
  "in/a.txt": lines,
  "in/notes.md": "url = https://admin:hunter2secret@db.example\n",
  "in/private.txt": "hidden\n",
};
const job = (worker = {}, more = {}) => ({
  inputs: ["in"],
  slices: { by: "list" as const, list: [{ file: "in/a.txt", start_line: 1, end_line: 4 }] },
  workers: [{ name: "w", task: "Read", ...worker }],
  ...more,
});
const causes = ({ attempts }) => attempts.map(({ cause, outcome }) => cause ?? outcome);

describe("context on demand", () => {
  it("is granted within the scope, redacted and logged, and can then be cited", async () => {
    const ask = (file: string, start_line: number) => ({ tool: "context", file, start_line, end_line: start_line + 1 });
    const steps = [ask("a.txt", 30), ask("in/notes.md", 1), ask("in/private.txt", 1), ask("/etc/passwd", 1)];
    const ollama = await ollamaFor(
      ({ step, fit }) => steps[step - 1] ?? { ...fit, evidence: ["a.txt:31", "in/notes.md:1"] },
    );
    const { run, eventsOf } = project(files, engine);
    const { results } = await run(job({ tools: ["context"], scope: ["*.md"] }), { ollama: [ollama.url] });

    expect(results).toMatchObject([
      { accepted: true, citations: [{ file: "in/a.txt", text: "line 31" }, { file: "in/notes.md" }] },
    ]);
    expect(eventsOf("granted").map(({ detail }) => detail)).toEqual(["in/a.txt:30-31", "in/notes.md:1-1"]);
    expect(eventsOf("violation").map(({ detail }) => detail)).toEqual(
      Array(2).fill(expect.stringContaining("beyond the contract's scope")),
    );
    expect(ollama.chats.at(-1).prompt).toContain("db.example");
    expect(ollama.chats.at(-1).prompt).not.toMatch(/hunter2|hidden/);
    expect(ollama.chats.map(({ body }) => JSON.stringify(body.format).includes("a.txt:31")).slice(0, 2)).toEqual([
      false,
      true,
    ]);
  });
});

describe("recovery", () => {
  it("retries a transient fault on the same model, until its budget is spent", async () => {
    const ollama = await ollamaFor(() => httpError(500, "the runner crashed"));
    const { run, eventsOf } = project(files, engine);
    const { results } = await run(job({}, { recovery: { retries: 2 } }), { ollama: [ollama.url] });

    expect(results).toMatchObject([
      { accepted: false, needs_person: true, attempts: Array(3).fill({ model: WORKER, cause: "model-error" }) },
    ]);
    expect(eventsOf("recovery").map(({ diagnosis }) => diagnosis)).toEqual(["transient", "transient", "beyond-scope"]);
  });

  it("splits a window that does not fit the model, and loses none of it", async () => {
    const ollama = await ollamaFor(({ last }) =>
      /line 1\n.*line 4/s.test(last) ? httpError(400, "the input length exceeds the context length") : undefined,
    );
    const { results, status } = await project(files, engine).run(job(), { ollama: [ollama.url] });

    expect(status).toBe("complete");
    expect(results).toMatchObject([
      { task_id: "s1.w.a", citations: [{ line: 1 }] },
      { task_id: "s1.w.b", part: [{ start_line: 3, end_line: 4 }], citations: [{ line: 3 }] },
    ]);
  });

  it("does not send what cannot possibly fit, and says what to do about a slice too long to split", async () => {
    const ollama = await ollamaFor();
    const { run } = project({ "in/long.txt": lines.repeat(12), "in/vast.txt": lines.repeat(1000) }, engine);
    const { results } = await run(job({}, { slices: { by: "file" } }), { ollama: [ollama.url], contextTokens: 512 });

    expect(results).toMatchObject([
      { task_id: "s1.w.a", accepted: true },
      { task_id: "s1.w.b", accepted: true },
      { task_id: "s2.w", attempts: [], reason: expect.stringContaining("Make smaller slices") },
    ]);
  });

  it("widens the window of a worker that may have more lines, and cites one that it lacks", async () => {
    const ollama = await ollamaFor(({ fit }) => ({ ...fit, evidence: ["a.txt:20"] }));
    const { run } = project(files, engine);
    const [may, mayNot] = [
      await run(job({ tools: ["context"] }), { ollama: [ollama.url] }),
      await run(job(), { ollama: [ollama.url] }),
    ];

    expect(causes(may.results[0])).toEqual(["citation", "accepted"]);
    expect(causes(mayNot.results[0])).toEqual(["citation", "citation"]);
  });

  const unclear = job({ tools: ["read"] }, { recovery: { diagnose: true } });
  const giveUp = { tool: "give_up", reason: "it is all too hard" };

  it("gives an unclear failure to a recovery worker, with the earlier attempts", async () => {
    const ollama = await ollamaFor(({ kind, model, fit }) => {
      if (kind === "recovery") return { diagnosis: "structural", advice: "Start at line 1" };
      return model === WORKER ? giveUp : fit;
    });
    const { results } = await project(files, engine).run(unclear, { ollama: [ollama.url] });

    expect(results).toMatchObject([
      { accepted: true, attempts: [{ cause: "gave-up" }, { model: LEAD }], children: [{ worker: "recovery" }] },
    ]);
    expect(ollama.of("recovery")[0].last).toContain("it is all too hard");
    expect(ollama.of("work")[1].last).toContain("Start at line 1");
  });

  it("contains a failure of the recovery worker", async () => {
    const ollama = await ollamaFor(({ kind }) => (kind === "recovery" ? httpError(500, "no") : giveUp));
    const { results } = await project(files, engine).run(unclear, { ollama: [ollama.url] });

    expect(results).toMatchObject([{ accepted: false, needs_person: true, children: [{ accepted: false }] }]);
    expect(ollama.chats).toHaveLength(2);
  });
});

describe("a contract", () => {
  it.each([
    ["partial", { finding: "far too many words" }],
    ["fail", undefined],
  ])("with on_failure: %s is not tried again after it breaks its word limit", async (on_failure, partial) => {
    const ollama = await ollamaFor(({ fit }) => ({ ...fit, finding: "far too many words" }));
    const { results } = await project(files, engine).run(job({ on_failure, constraints: { max_words: 3 } }), {
      ollama: [ollama.url],
    });

    expect(results).toMatchObject([
      { accepted: false, reason: "the answer has 4 words, and the limit is 3", attempts: [{ outcome: "rejected" }] },
    ]);
    expect(results[0].partial?.finding).toBe(partial?.finding);
  });

  it("holds a result to a zod schema, and to the user's own checks: a function, and a command in its own container", async () => {
    const codes = ["x", "A1", "B2", "C3"];
    const ollama = await ollamaFor(() => ({ code: codes.shift() }));
    const worker = {
      output: z.object({
        code: z
          .string()
          .regex(/^[A-Z]\d$/)
          .max(5000),
      }),
      checks: [({ code }) => (code === "A1" ? "A1 is taken" : undefined), { command: ["sh", "-c", "! grep B2 >&2"] }],
    };
    const { results } = await project(files, engine).run(job(worker), { ollama: [ollama.url], maxEscalations: 3 });

    expect(results[0].result).toEqual({ code: "C3" });
    expect(results[0].attempts.map(({ reason }) => reason)).toEqual([
      expect.stringContaining("code: Invalid string"),
      "check 1: A1 is taken",
      expect.stringMatching(/^check 2: .*B2/),
      null,
    ]);
    expect(JSON.stringify(ollama.chats[0].body.format)).not.toMatch(/pattern|5000/);
  });
});

describe("a check", () => {
  it("that cannot start is no verdict on the answer, and costs no stronger model", async () => {
    const ollama = await ollamaFor();
    const user = project(files, engine);
    const { results } = await user.run(job({ checks: [{ command: ["no-such-check"] }] }), { ollama: [ollama.url] });

    expect(results).toMatchObject([
      {
        reason: expect.stringMatching(/could not be run.*not found/),
        attempts: [{ outcome: "failed", cause: "check-broken" }],
      },
    ]);
    expect(await verify(undefined, user)).toMatchObject({ ok: true });
  });

  it("can open the line that a result cites, and that result may have a field named tool", async () => {
    const ollama = await ollamaFor(({ step }) =>
      step === 1 ? { tool: "search", text: "line" } : { tool: "shell", evidence: ["a.txt:31"] },
    );
    const open = `set -- $(sed 's/.*\\["\\(.*\\):\\(.*\\)"\\].*/\\1 \\2/'); test "$(sed -n $2p $1)" = "line 31"`;
    const output = z.object({ tool: z.string(), evidence: z.array(z.string()) });
    const worker = { tools: ["search"], budget: { steps: 2 }, output, checks: [{ command: ["sh", "-c", open] }] };
    const slices = { by: "list", list: [{ file: "in/a.txt", start_line: 30, end_line: 33 }] };
    const { results } = await project(files, engine).run(job(worker, { slices }), { ollama: [ollama.url] });

    expect(results).toMatchObject([{ accepted: true, result: { tool: "shell", evidence: ["in/a.txt:31"] } }]);
  });
});

describe("a run's budget", () => {
  const many = { inputs: ["in"], workers: [{ name: "w", task: "Read" }] };

  it("of tokens ends it cleanly as incomplete", async () => {
    const ollama = await ollamaFor();
    const result = await project(files, engine).run(
      { ...many, budget: { tokens: 200 } },
      { ollama: [ollama.url], concurrency: 1 },
    );

    expect(result.results.map(({ reason }) => reason)).toEqual([null, null, "not started: the token budget was spent"]);
    expect(exitCodeOf(result)).toBe(3);
  });

  it("of time ends it cleanly as incomplete", async () => {
    const ollama = await ollamaFor(() => HANG);
    const result = await project(files, engine).run(
      { ...many, budget: { seconds: 4 } },
      { ollama: [ollama.url], concurrency: 1 },
    );

    expect(result.results).toMatchObject(
      Array(3).fill({ accepted: false, reason: expect.stringContaining("the run's 4 s were spent") }),
    );
    expect(result.status).toBe("incomplete");
  });
});
