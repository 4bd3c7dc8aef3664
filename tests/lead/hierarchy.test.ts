import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { HANG, LEAD, WORKER } from "../rig/ollama.js";
import { ollamaFor } from "../rig/project.js";
import { scriptedProject } from "../rig/scripted-backend.js";

const files = { "projects/api/main.py": "import flask\n", "projects/web/main.js": "import react from 'react';\n" };
const coordinator = (more = {}) => ({
  inputs: ["projects"],
  slices: { by: "all" as const },
  workers: [
    {
      name: "lead",
      task: "COORDINATE",
      tools: ["delegate" as const, "read" as const],
      output: "answer" as const,
      ...more,
    },
  ],
});

/** A coordinator that asks for these tasks, and then answers. */
const delegating =
  (tasks, child = (chat) => chat.fit) =>
  (chat) => {
    if (!chat.system.includes("COORDINATE")) return child(chat);
    return chat.step === 1 ? { tool: "delegate", tasks } : { tool: "answer", result: chat.fit };
  };

describe("a coordinator", () => {
  it("gets its children's checked results, even at a concurrency of 1", async () => {
    const tasks = ["api", "web"].map((path) => ({ path, task: `Name the framework of ${path}` }));
    const ollama = await ollamaFor(
      delegating(tasks, ({ fit, last }) => ({ ...fit, answer: last.includes("flask") ? "Flask" : "React" })),
    );
    const { run, runsDir } = scriptedProject(files);
    const { results, run_id } = await run(coordinator({ model: "lead" }), { ollama: [ollama.url], concurrency: 1 });

    expect(results).toMatchObject([{ accepted: true, task_id: "s1.lead" }]);
    expect(results[0].children).toMatchObject([
      {
        task_id: "s1.lead.child-1",
        parent_id: "s1.lead",
        result: { answer: "Flask", evidence: ["projects/api/main.py:1"] },
      },
      { task_id: "s1.lead.child-2", parent_id: "s1.lead", result: { answer: "React" } },
    ]);
    expect(ollama.chats.map(({ model }) => model)).toEqual([LEAD, WORKER, WORKER, LEAD]);
    expect(
      ollama.chats.map(({ prompt }) => [/import flask/.test(prompt), /import react/.test(prompt)]).slice(0, 3),
    ).toEqual([
      [false, false],
      [true, false],
      [false, true],
    ]);
    expect(ollama.chats[3].last).toMatch(/api: .*Flask.*\nweb: .*React/);
    expect(readFileSync(join(runsDir, run_id, "workers/s1.lead.child-1/note.md"), "utf8")).toContain(
      "(../s1.lead/note.md)",
    );
  });

  it("finds its children's answers in the cache the second time", async () => {
    const ollama = await ollamaFor(delegating([{ path: "api", task: `Read it, at ${Date.now()}` }]));
    const { run } = scriptedProject(files);
    const cached = async () =>
      (await run(coordinator(), { ollama: [ollama.url], cache: true })).results[0].children[0].cached;
    expect([await cached(), await cached()]).toEqual([undefined, true]);
  });

  it("is refused a child that would have more than it has itself", async () => {
    const wishes = [
      [{ path: "../secrets", task: "t" }],
      [{ path: "api", task: "t", tools: ["shell"] }],
      [{ path: "api", task: "t", tools: ["delegate"] }],
      [{ path: "api", task: "t", model: "lead" }],
      Array(3).fill({ path: "api", task: "t" }),
      [{ path: "api", task: "t", tools: ["read"] }],
    ];
    const ollama = await ollamaFor((chat) =>
      chat.system.includes("COORDINATE") && wishes[chat.step - 1]
        ? { tool: "delegate", tasks: wishes[chat.step - 1] }
        : chat.fit,
    );
    const { run, eventsOf } = scriptedProject(files);
    const { results } = await run(coordinator({ delegation: { children: 2 }, budget: { steps: 7 } }), {
      ollama: [ollama.url],
    });

    expect(eventsOf("violation").map(({ detail }) => detail)).toEqual([
      '"../secrets" is not among the parent\'s files',
      'a child may not have the tool "shell"',
      'a child may not have the tool "delegate"',
      `a child may not use the model ${LEAD}`,
      "at most 2 children may be started",
    ]);
    expect(results[0].children).toMatchObject([{ accepted: true }]);
  });

  it("pays for its children, which are never escalated past its own model", async () => {
    const ollama = await ollamaFor(delegating([{ path: "api", task: "t" }], () => "nonsense"));
    const { run } = scriptedProject(files);
    const { results, warnings } = await run(coordinator(), { ollama: [ollama.url], network: "host" });
    expect(warnings).toContainEqual(expect.stringContaining("had to do without s1.lead.child-1"));
    expect(results[0].attempts[0].receipt.sandbox.applied.network).toBe("none");

    expect(results[0].children).toMatchObject([{ accepted: false, attempts: [{ model: WORKER }, { model: WORKER }] }]);
    expect(results[0].attempts).toMatchObject([{ outcome: "accepted", tokens: 4 * 120 }]);
  });

  it("leaves a child no more than a share of its remaining tokens", async () => {
    const ollama = await ollamaFor(delegating([{ path: "api", task: "t" }]));
    const { run } = scriptedProject(files);
    const { results } = await run(coordinator({ budget: { tokens: 300 }, on_failure: "fail" }), {
      ollama: [ollama.url],
    });
    expect(results[0].children[0].attempts).toMatchObject([
      { cause: "budget-spent", reason: expect.stringContaining("budget is 90") },
    ]);
  });

  it("takes its whole subtree with it when it is cancelled", async () => {
    const stop = new AbortController();
    const again = { tool: "delegate", tasks: [{ path: ".", task: "GRANDCHILD" }] };
    const ollama = await ollamaFor(
      delegating([{ path: "api", task: "t", tools: ["delegate"] }], ({ system }) => {
        if (!system.includes("GRANDCHILD")) return again;
        stop.abort();
        return HANG;
      }),
    );
    const { run, live } = scriptedProject(files);
    const result = await run(coordinator({ delegation: { depth: 2 } }), {
      ollama: [ollama.url],
      signal: stop.signal,
      concurrency: 1,
    });

    const cancelled = { accepted: false, attempts: [{ cause: "cancelled" }] };
    expect(result.results).toMatchObject([{ ...cancelled, children: [{ ...cancelled, children: [cancelled] }] }]);
    expect(live.size).toBe(0);
  });
});
