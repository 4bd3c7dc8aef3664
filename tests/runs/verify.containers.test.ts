// Honest runs of every kind must verify, and a change to their inputs must not.
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { z } from "zod";
import { reviewJob, triageJob, verify } from "../../src/index.js";
import { repository } from "../review/changes/repository.js";
import { failingLogs, ollamaFor, project } from "../rig/project.js";
import { ACCEPTED, tamperer } from "./sample.js";

const [engine] = inject("engines");
const SOUND = { ok: true, altered: [], changed_inputs: [], unchecked: [] };

test("logs: a cached run verifies, a log may grow, and a changed or missing one is named", async () => {
  const logs = failingLogs("api", "db", "web");
  const user = project(logs, engine);
  const { url } = await ollamaFor();
  const run = () => user.run(triageJob({ paths: ["logs"] }), { ollama: [url], cache: true });
  await run();
  expect((await run()).results.map(({ cached }) => cached)).toEqual([true, true, true]);
  appendFileSync(join(user.dir, "logs/web.log"), "INFO web is starting again\n");
  expect(await verify(undefined, user)).toMatchObject({ ...SOUND, checked: { answers: 3, windows: 3 } });

  user.write({ "logs/api.log": logs["logs/api.log"].replace("refused", "granted") });
  rmSync(join(user.dir, "logs/db.log"));
  const { code, stdout } = await user.cli(["runs", "verify", "--json"]);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    altered: [],
    changed_inputs: [
      { file: "api.log", reason: "has changed at line 3" },
      { file: "db.log", reason: expect.stringContaining("is gone") },
    ],
  });
});

test("files: a command's run verifies, and a line added to a file that was read whole is named", async () => {
  const user = project({ "in/a.sh": "echo a", "in/b.bin": Buffer.from([0, 255, 1]), "in/c.sh": "echo c\n" }, engine);
  await user.run({ inputs: ["in"], slices: { by: "all" }, workers: [{ name: "list", command: ["ls"] }] });
  expect(await verify(undefined, user)).toMatchObject(SOUND);
  user.write({ "in/b.bin": Buffer.from([0, 254, 1]), "in/c.sh": "echo c\necho more\n" });
  expect((await verify(undefined, user)).changed_inputs).toEqual([
    { file: "in/b.bin", reason: "has changed" },
    { file: "in/c.sh", reason: "has changed at line 2" },
  ]);
});

test("a citation of granted lines verifies, and those lines are read again too", async () => {
  const user = project({ "a.txt": "see b\n", "b.txt": "the answer\n" }, engine);
  const { url } = await ollamaFor(({ step }) =>
    step === 1
      ? { tool: "context", file: "b.txt", start_line: 1, end_line: 1 }
      : { tool: "answer", result: { evidence: ["b.txt:1"], answer: "found" } },
  );
  const workers = [{ name: "ask", task: "Look.", output: "answer", tools: ["context"], scope: ["b.txt"] }];
  const slices = { by: "list", list: [{ file: "a.txt" }] };
  const { results } = await user.run({ inputs: ["*.txt"], slices, workers }, { ollama: [url] });
  expect(results[0].citations).toMatchObject([{ file: "b.txt" }]);
  expect(await verify(undefined, user)).toMatchObject(SOUND);
  user.write({ "b.txt": "another\n" });
  expect((await verify(undefined, user)).changed_inputs).toMatchObject([{ file: "b.txt" }]);
});

test("a job with code: checks, refinements and transforms raise no alarm, and a forged verdict still does", async () => {
  const answers = { checked: 13, refined: -1, doubled: 2, stray: 3 };
  const user = project(Object.fromEntries(Object.keys(answers).map((name) => [`in/${name}`, `${name}\n`])), engine);
  const { url } = await ollamaFor(({ last, fit }) => {
    const [name, count] = Object.entries(answers).find(([name]) => last.includes(`1| ${name}`)) ?? [];
    return { count, evidence: name === "stray" ? ["stray:9"] : fit.evidence };
  });
  const count = z
    .number()
    .refine((number) => number > 0)
    .transform((number) => number * 2);
  const checks = [({ count }: { count: number }) => (count === 26 ? "unlucky" : undefined)];
  const worker = { name: "count", task: "Count.", output: z.object({ count, evidence: z.array(z.string()) }), checks };
  const { run_id, results } = await user.run(
    { inputs: ["in"], workers: [{ ...worker, on_failure: "fail" }] },
    { ollama: [url] },
  );
  expect(results.map(({ attempts }) => attempts[0].cause)).toEqual(["user-check", null, "schema", "citation"]);
  expect(await verify(run_id, user)).toMatchObject({
    ok: true,
    unchecked: [{ file: "workers/s3.count/1/verdict.json" }],
  });

  const ending = { accepted: true, reason: null, result: { count: 6, evidence: ["in/stray:9"] } };
  tamperer(join(user.runsDir, run_id)).forgeOutcome("s4.count/1", ACCEPTED, ending);
  expect((await verify(run_id, user)).altered).toMatchObject([
    { reason: expect.stringContaining("ends s4.count with a result that is rejected") },
  ]);
});

test("a review is held against the commit that it read, whatever is checked out since", async () => {
  const { root, git, commit } = repository({ "app.py": "x = 1\n" });
  commit({ "app.py": "x = 1\neval(input())\n" });
  const user = project({}, engine);
  const { url } = await ollamaFor();
  await user.run(reviewJob({ diff: "main", directory: root, analysers: "none" }), { ollama: [url] });
  git("checkout", "main");
  expect(await verify(undefined, user)).toMatchObject({ ...SOUND, checked: { windows: 1 } });
  rmSync(join(root, ".git"), { recursive: true });
  expect((await verify(undefined, user)).changed_inputs).toMatchObject([{ file: "app.py" }]);
});
