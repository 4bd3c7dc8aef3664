// Runs the scripts of action.yml as the runner would. The build itself is left out: it would replace dist/.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, inject, test } from "vitest";
import { parse } from "yaml";
import { folderWith } from "../material/tree.js";
import { LEAD, WORKER } from "../rig/ollama.js";
import { checkout, FLAWED } from "./checkout.js";
import { sarifErrors } from "./sarif-schema.js";

const [engine] = inject("engines");
const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const { steps } = parse(readFileSync(join(ROOT, "action.yml"), "utf8")).runs;

async function runStep(id: string, cwd: string, inputs: Record<string, string>, env: NodeJS.ProcessEnv) {
  const step = steps.find((known) => known.id === id);
  const temp = folderWith({ output: "", summary: "" });
  const given = {
    path: ".",
    analysers: "none",
    node: process.execPath,
    "lead-model": LEAD,
    "worker-model": WORKER,
    ...inputs,
  };
  const own = Object.entries<string>(step.env).map(([name, value]) => [
    name,
    given[/([\w-]+) }}/.exec(value)[1]] ?? "",
  ]);
  const runner = { GITHUB_ACTIONS: "true", GITHUB_ACTION_PATH: ROOT, RUNNER_TEMP: temp };
  const files = { GITHUB_OUTPUT: join(temp, "output"), GITHUB_STEP_SUMMARY: join(temp, "summary") };
  const child = spawn("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], {
    cwd,
    env: { ...runner, ...files, ...env, ...Object.fromEntries(own) },
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const lines = readFileSync(files.GITHUB_OUTPUT, "utf8").split("\n");
  const outputs = Object.fromEntries(lines.map((line) => line.split("=")));
  return { code, log: stdout + stderr, outputs, summary: readFileSync(files.GITHUB_STEP_SUMMARY, "utf8") };
}

test("fails a flawed change, and takes suppressions from the base commit alone", async () => {
  const { dir, env, ollama, git, commit } = await checkout(engine, { "app.py": FLAWED });
  const review = () => runStep("review", dir, { base: "main", ollama: ollama.url, suppress: "accepted" }, env);
  const first = await review();
  expect(first, first.log).toMatchObject({ code: 1, outputs: { "exit-code": "1" } });
  expect(first.summary).toContain("**HIGH**");
  expect(first.log).toContain("::error file=app.py,line=2,");
  expect(git("status", "--porcelain", "--ignored")).toBe("");
  const sarif = JSON.parse(readFileSync(first.outputs.sarif, "utf8"));
  expect(sarifErrors(sarif)).toEqual([]);

  const accepted = sarif.runs[0].results[0].partialFingerprints["porthole/v1"];
  commit({ accepted });
  expect((await review()).code).toBe(1);
  git("checkout", "main");
  commit({ accepted });
  git("checkout", "change");
  expect((await review()).code).toBe(0);
});

test("gives an input to porthole as one word, and never to the shell", async () => {
  const { dir, env, ollama } = await checkout(engine, {});
  const base = '"; touch ran; $(touch ran) "';
  const { code, log, outputs } = await runStep("review", dir, { base, ollama: ollama.url, suppress: base }, env);
  expect([code, outputs.sarif]).toEqual([2, undefined]);
  expect(log).toContain(`There is no commit named ${base}`);
  expect(existsSync(join(dir, "ran"))).toBe(false);
  for (const { run } of steps) expect(run).not.toContain("${{");
});

test("refuses to build an action that is part of the change", async () => {
  const dir = folderWith({ "tools/porthole/action.yml": "" });
  const env = { PATH: process.env.PATH, GITHUB_ACTION_PATH: join(dir, "tools/porthole") };
  expect(await runStep("build", dir, {}, env)).toMatchObject({
    code: 2,
    log: expect.stringContaining("lies in the checkout under review"),
  });
});

test("passes its inputs to the review, and takes the team's rules from the base commit", async () => {
  const rule = (pattern) =>
    `rules: [{ id: ours, languages: [python], severity: ERROR, message: No., pattern: ${pattern} }]`;
  const { dir, env, ollama, git, commit } = await checkout(engine, { "our rules/a.yaml": rule("banned()") });
  git("branch", "--force", "main");
  const banned = "banned()\nold = 1\n";
  commit({ "our rules/a.yaml": rule("other()"), "app.py": FLAWED, "a.py": banned, "b.py": banned, "c.rs": "c\n" });
  const review = (inputs) => runStep("review", dir, { base: "main", ollama: ollama.url, ...inputs }, env);
  const { code, log, summary } = await review({
    analysers: "",
    rules: "our rules",
    exclude: "*.rs\nb.py\n",
    "exclude-rules": "S*",
  });
  expect([code, log.match(/^::error .*?::/gm)], log).toEqual([
    1,
    ["::error file=a.py,line=1,title=porthole%3A ours (high)::"],
  ]);
  expect(summary).toContain("only a hint");
  expect(summary).not.toContain("S608");
  expect(await review({ rules: "mistyped" })).toMatchObject({ code: 2, log: expect.stringContaining("Neither") });
  expect((await review({ analysers: "unknown" })).log).toContain('There is no analyser named "unknown"');
});
