import { describe, expect, inject, it } from "vitest";
import { ollamaFor, project } from "../rig/project.js";

const [engine] = inject("engines");
const files = { "projects/api/main.py": "import flask\n", "projects/web/main.js": "import react from 'react';\n" };

describe("stages", () => {
  const router = {
    name: "route",
    task: "ROUTE",
    output: { type: "object", properties: { kind: { enum: ["py", "js"] } }, required: ["kind"] },
  };
  const stages = {
    inputs: ["projects"],
    workers: [
      { name: "python", command: ["cat"], after: ["route"], when: { "route.kind": "py" } },
      { name: "node", command: ["cat"], after: ["route"], when: { "route.kind": ["js"] } },
      router,
    ],
  };

  it("routes each slice by an earlier stage's result, and passes that result on", async () => {
    const ollama = await ollamaFor(({ last }) => ({ kind: last.includes("flask") ? "py" : "js" }));
    const { results, status } = await project(files, engine).run(stages, { ollama: [ollama.url] });

    expect(status).toBe("complete");
    expect(results.map(({ task_id }) => task_id)).toEqual(["s1.route", "s1.python", "s2.route", "s2.node"]);
    expect(results[1].result).toEqual({ stdout: '{"route":{"kind":"py"}}' });
  });

  it("passes nothing on from a result that was not accepted", async () => {
    const ollama = await ollamaFor(() => ({ kind: "rust" }));
    const { results } = await project(files, engine).run(
      { ...stages, inputs: ["projects/api"] },
      { ollama: [ollama.url], maxEscalations: 0 },
    );

    expect(results[0].reason).toContain("kind: must be equal to one of the allowed values: py, js");
    expect(results.slice(1)).toMatchObject(
      Array(2).fill({ accepted: false, attempts: [], reason: expect.stringContaining('after "route"') }),
    );
  });
});
