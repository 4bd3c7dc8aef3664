import { expect, inject, test } from "vitest";
import { modelFlags, ollamaFor, project } from "../rig/project.js";

const [engine] = inject("engines");
const LINES = 15_000_000;
const JOB = `
version: 1
inputs: [in]
workers: [{ name: look, task: Find the last line., tools: [read, search], budget: { steps: 3 } }]
`;

test("two files of 15 million lines are searched, read, cited and reported in a small heap", async () => {
  const text = `${"a\n".repeat(LINES - 1)}last_line\n`;
  const user = project({ "in/a": text, "in/b": text, "job.yaml": JOB }, engine);
  const ollama = await ollamaFor(({ step, prompt, fit }) => {
    const file = /^([ab]) \(/m.exec(prompt)[1];
    if (step === 1) return { tool: "search", text: "last" };
    if (step === 2) return { tool: "read", file, start_line: 1 };
    return { ...fit, evidence: [`${file}:${LINES}`], finding: 'It ends in "last_line".', severity: "low" };
  });
  const flags = ["--json", "--html", "report.html", ...modelFlags(ollama)];
  const { code, stdout, stderr } = await user.cli(["run", "job.yaml", ...flags], {
    NODE_OPTIONS: "--max-old-space-size=300",
  });

  expect(code, stderr).toBe(0);
  expect(ollama.chats.map(({ last }) => last)).toContainEqual(expect.stringContaining(`b:${LINES}| last_line`));
  expect(JSON.parse(stdout).findings.flatMap(({ citations }) => citations)).toEqual([
    { file: "in/a", line: LINES, text: "last_line" },
    { file: "in/b", line: LINES, text: "last_line" },
  ]);
});
