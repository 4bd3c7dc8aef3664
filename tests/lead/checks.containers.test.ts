import { describe, expect, inject, it } from "vitest";
import { z } from "zod";
import { verify } from "../../src/index.js";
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

describe("a check", () => {
  it("may be a zod schema, a function, or a command in its own container", async () => {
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
