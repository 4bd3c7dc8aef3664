import { describe, expect, it } from "vitest";
import { HANG, LEAD, WORKER } from "../rig/ollama.js";
import { ollamaFor } from "../rig/project.js";
import { scriptedProject } from "../rig/scripted-backend.js";

const files = { "app.py": "import os\nos.system(input())\n" };
const swarm = (...names: string[]) => ({
  inputs: ["app.py"],
  workers: names.map((name) => ({ name, task: name.toUpperCase() })),
});
const says = (severity: string, finding: string) => ({ slice_id: "s1", severity, finding, evidence: ["app.py:2"] });

describe("a swarm", () => {
  it("merges what two specialists both found, and shows a contradiction openly", async () => {
    const answers = {
      ONE: says("medium", "Input reaches a shell command"),
      TWO: says("high", "User input reaches the shell"),
      THREE: says("none", "Fine"),
    };
    const ollama = await ollamaFor(({ system }) => answers[system.split("\n")[0]]);
    const { findings, disagreements } = await scriptedProject(files).run(swarm("one", "two", "three"), {
      ollama: [ollama.url],
    });

    expect(findings).toMatchObject([
      { severity: "high", workers: ["two", "one"], citations: [{ line: 2, text: "os.system(input())" }] },
    ]);
    expect(disagreements).toMatchObject([
      { slice_id: "s1", positions: [{ by: "one" }, { by: "two" }, { by: "three", severity: "none" }] },
    ]);
  });

  it("never lets a suppressed finding swallow another that shares a line with it", async () => {
    const [known, fresh] = [says("high", "Known"), { ...says("high", "New"), evidence: ["app.py:1", "app.py:2"] }];
    const answers = [{ findings: [known] }, { findings: [known, fresh] }];
    const ollama = await ollamaFor(() => answers.shift());
    const { run } = scriptedProject(files);
    const job = { inputs: ["app.py"], workers: [{ name: "w", task: "t", output: "findings" as const }] };
    const [{ fingerprint }] = (await run(job, { ollama: [ollama.url] })).findings;
    const { findings } = await run(job, { ollama: [ollama.url], suppress: [fingerprint] });
    expect(findings.map(({ finding, suppressed }) => [finding, suppressed])).toEqual([
      ["Known", true],
      ["New", undefined],
    ]);
  });

  it("goes on without a straggler, and says so", async () => {
    const ollama = await ollamaFor(({ system }) => (system.startsWith("SLOW") ? HANG : undefined));
    const job = { ...swarm("quick", "slow"), straggler_seconds: 0.5 };
    const { results, status } = await scriptedProject(files).run(job, { ollama: [ollama.url], slots: 2 });

    expect(status).toBe("complete");
    expect(results).toMatchObject([
      { accepted: true },
      { accepted: false, reason: expect.stringContaining("went on without"), attempts: [{ cause: "straggler" }] },
    ]);
  });
});

describe("a reviewer", () => {
  const reviewed = (more = {}) => ({
    inputs: ["app.py"],
    workers: [{ name: "code", task: "Find flaws", second_opinion: true, criteria: ["Names the sink"], ...more }],
  });

  it("is another model in its own container, and sees the result but not the steps to it", async () => {
    const ollama = await ollamaFor(({ kind, step, fit }) =>
      kind === "work" && step === 1 ? { tool: "search", text: "PRIVATE THOUGHT" } : fit,
    );
    const { run, eventsOf } = scriptedProject(files);
    const { results } = await run(reviewed({ tools: ["search"] }), { ollama: [ollama.url] });

    expect(results).toMatchObject([
      { accepted: true, second_opinion: { model: LEAD, rounds: 1 }, children: [{ worker: "reviewer" }] },
    ]);
    expect(ollama.of("review")[0].prompt).toMatch(/Find flaws.*Names the sink.*os\.system.*some finding/s);
    expect(ollama.of("review")[0].prompt).not.toContain("PRIVATE THOUGHT");
    expect(new Set(eventsOf("attempt-started").map(({ container }) => container)).size).toBe(2);
  });

  it("gets a revision that answers its feedback", async () => {
    const ollama = await ollamaFor(({ kind, last, fit }) => {
      if (kind === "review") return last.includes("Revised") ? fit : { verdict: "revise", issues: ["Name the sink"] };
      return last.includes("Name the sink") ? says("high", "Revised") : fit;
    });
    const { results } = await scriptedProject(files).run(reviewed(), { ollama: [ollama.url] });
    expect(results).toMatchObject([{ accepted: true, result: { finding: "Revised" }, second_opinion: { rounds: 2 } }]);
  });

  it.each([
    ["never agrees", { verdict: "revise", issues: ["No"] }, 2, "the reviewer did not agree: No"],
    ["rejects", { verdict: "reject", issues: ["Wrong"] }, 1, "the reviewer rejected it: Wrong"],
    ["gives no usable answer", "nonsense", 1, "no second opinion could be had"],
  ])("that %s leaves the result to a person", async (_, opinion, rounds, reason) => {
    const ollama = await ollamaFor(({ kind }) => (kind === "review" ? opinion : undefined));
    const { results, findings } = await scriptedProject(files).run(reviewed(), {
      ollama: [ollama.url],
      maxEscalations: 0,
    });

    expect(results).toMatchObject([
      { accepted: false, needs_person: true, reason: expect.stringContaining(reason), partial: { severity: "high" } },
    ]);
    expect(ollama.of("review")).toHaveLength(rounds);
    expect(findings).toEqual([]);
  });

  it("also sees a revision that withdraws the finding", async () => {
    const ollama = await ollamaFor(({ kind, last, fit }) => {
      if (kind === "review") return { verdict: "revise", issues: ["It is critical"] };
      return last.includes("It is critical") ? says("none", "Fine") : fit;
    });
    const { status } = await scriptedProject(files).run(reviewed({ second_opinion: "high" }), { ollama: [ollama.url] });
    expect([status, ollama.of("review").length]).toEqual(["incomplete", 2]);
  });

  it("is not asked about a finding that it rejected before, once that is suppressed", async () => {
    const ollama = await ollamaFor(({ kind }) => (kind === "review" ? { verdict: "reject", issues: [] } : undefined));
    const { run } = scriptedProject(files);
    const first = await run(reviewed({ second_opinion: "high" }), { ollama: [ollama.url] });
    const suppress = first.results[0].reason.match(/[0-9a-f]{16}/g);
    const second = await run(reviewed({ second_opinion: "high" }), { ollama: [ollama.url], suppress });
    expect([first, second]).toMatchObject([
      { status: "incomplete" },
      { status: "complete", findings: [{ suppressed: true }] },
    ]);
  });

  it("is not the model that answered after an escalation, when the answer comes from the cache", async () => {
    const ollama = await ollamaFor(({ kind, model }) => (kind === "work" && model === WORKER ? "nonsense" : undefined));
    const { run } = scriptedProject(files);
    const options = { ollama: [ollama.url], cache: true };
    const [first, again] = [await run(reviewed(), options), await run(reviewed(), options)];
    expect([first.results[0], again.results[0]]).toMatchObject([
      { second_opinion: { model: WORKER } },
      { second_opinion: { model: WORKER }, cached: true },
    ]);
  });

  it("can be limited by severity, and is never the model that answered", async () => {
    const ollama = await ollamaFor(({ kind, fit }) =>
      kind === "work" ? { ...fit, severity: fit.slice_id === "s1" ? "medium" : "high" } : fit,
    );
    const { run } = scriptedProject({ ...files, "b.py": "eval(input())\n" });
    const { results } = await run(
      { ...reviewed({ second_opinion: "high", model: "lead" }), inputs: ["."] },
      { ollama: [ollama.url] },
    );
    expect(results.map(({ second_opinion }) => second_opinion?.model)).toEqual([undefined, WORKER]);
  });
});
