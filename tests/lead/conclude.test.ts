import { expect, onTestFinished, test } from "vitest";
import { RunContext } from "../../src/lead/context.js";
import { concludeRun } from "../../src/lead/run.js";
import { sliceInputs } from "../../src/lead/slices.js";
import { compileJob } from "../../src/library/compile.js";
import { settingsFrom } from "../../src/options/settings.js";
import { RunRecord } from "../../src/runs/record.js";
import { project } from "../rig/project.js";

test.each([
  ["complete", ["s1.first", "s1.second", "s2.first", "s2.second"]],
  ["incomplete", ["s1.first", "s1.second"]],
])("a run of two slices is %s with results for %j", async (status, tasks) => {
  const user = project({ "a.txt": "a\n", "b.txt": "b\n" });
  const workers = [
    { name: "first", command: ["true"] },
    { name: "second", command: ["true"], after: ["first"] },
  ];
  const job = await compileJob({ directory: user.dir, inputs: ["."], workers });
  const slicing = await sliceInputs(job, {});
  const record = RunRecord.create(user.runsDir, { job: job.stored, options: {} }, slicing);
  const context = new RunContext(job, settingsFrom({ env: user.env, cache: false }), record, {});
  onTestFinished(() => context.close());
  const results = tasks.map((task_id) => {
    const [slice_id, worker] = task_id.split(".");
    const verdict = { accepted: true as const, reason: null, result: {}, citations: [] };
    return { task_id, slice_id, worker, parent_id: null, ...verdict, attempts: [], children: [] };
  });
  expect((await concludeRun(context, slicing, results)).status).toBe(status);
});
