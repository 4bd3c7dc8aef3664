import { describe, expect, it } from "vitest";
import { exitCodeOf } from "../../src/index.js";
import { HANG, httpError, LEAD, WORKER } from "../rig/ollama.js";
import { ollamaFor } from "../rig/project.js";
import { scriptedProject } from "../rig/scripted-backend.js";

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
    const { run, eventsOf } = scriptedProject(files);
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
    const { run, eventsOf } = scriptedProject(files);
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
    const { results, status } = await scriptedProject(files).run(job(), { ollama: [ollama.url] });

    expect(status).toBe("complete");
    expect(results).toMatchObject([
      { task_id: "s1.w.a", citations: [{ line: 1 }] },
      { task_id: "s1.w.b", part: [{ start_line: 3, end_line: 4 }], citations: [{ line: 3 }] },
    ]);
  });

  it("does not send what cannot possibly fit, and says what to do about a slice too long to split", async () => {
    const ollama = await ollamaFor();
    const { run } = scriptedProject({ "in/long.txt": lines.repeat(12), "in/vast.txt": lines.repeat(1000) });
    const { results } = await run(job({}, { slices: { by: "file" } }), { ollama: [ollama.url], contextTokens: 512 });

    expect(results).toMatchObject([
      { task_id: "s1.w.a", accepted: true },
      { task_id: "s1.w.b", accepted: true },
      { task_id: "s2.w", attempts: [], reason: expect.stringContaining("Make smaller slices") },
    ]);
  });

  it("widens the window of a worker that may have more lines, and cites one that it lacks", async () => {
    const ollama = await ollamaFor(({ fit }) => ({ ...fit, evidence: ["a.txt:20"] }));
    const { run } = scriptedProject(files);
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
    const { results } = await scriptedProject(files).run(unclear, { ollama: [ollama.url] });

    expect(results).toMatchObject([
      { accepted: true, attempts: [{ cause: "gave-up" }, { model: LEAD }], children: [{ worker: "recovery" }] },
    ]);
    expect(ollama.of("recovery")[0].last).toContain("it is all too hard");
    expect(ollama.of("work")[1].last).toContain("Start at line 1");
  });

  it("contains a failure of the recovery worker", async () => {
    const ollama = await ollamaFor(({ kind }) => (kind === "recovery" ? httpError(500, "no") : giveUp));
    const { results } = await scriptedProject(files).run(unclear, { ollama: [ollama.url] });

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
    const { results } = await scriptedProject(files).run(job({ on_failure, constraints: { max_words: 3 } }), {
      ollama: [ollama.url],
    });

    expect(results).toMatchObject([
      { accepted: false, reason: "the answer has 4 words, and the limit is 3", attempts: [{ outcome: "rejected" }] },
    ]);
    expect(results[0].partial?.finding).toBe(partial?.finding);
  });
});

describe("a run's budget", () => {
  const many = { inputs: ["in"], workers: [{ name: "w", task: "Read" }] };

  it("of tokens ends it cleanly as incomplete", async () => {
    const ollama = await ollamaFor();
    const result = await scriptedProject(files).run(
      { ...many, budget: { tokens: 200 } },
      { ollama: [ollama.url], concurrency: 1 },
    );

    expect(result.results.map(({ reason }) => reason)).toEqual([null, null, "not started: the token budget was spent"]);
    expect(exitCodeOf(result)).toBe(3);
  });

  it("of time ends it cleanly as incomplete", async () => {
    const ollama = await ollamaFor(() => HANG);
    const result = await scriptedProject(files).run(
      { ...many, budget: { seconds: 4 } },
      { ollama: [ollama.url], concurrency: 1 },
    );

    expect(result.results).toMatchObject(
      Array(3).fill({ accepted: false, reason: expect.stringContaining("the run's 4 s were spent") }),
    );
    expect(result.status).toBe("incomplete");
  });
});
