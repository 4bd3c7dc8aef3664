// The samples were recorded by make-sample.ts. Every later version must still open them whole.
import { expect, test } from "vitest";
import { resume, verify } from "../../src/index.js";
import type { JobDefinition } from "../../src/jobs/definition.js";
import { compileJob } from "../../src/library/compile.js";
import { showRun } from "../../src/library/show.js";
import { lastingOptions } from "../../src/options/settings.js";
import { listRuns } from "../../src/runs/list.js";
import { readManifest } from "../../src/runs/read.js";
import { RunRecord } from "../../src/runs/record.js";
import { SAMPLE_ID, SAMPLES, sample } from "./sample.js";

test("format 1 is listed, shown and verified", async () => {
  const { directory, read } = sample();
  const stored = JSON.parse(read("result.json"));
  expect(listRuns(SAMPLES)).toMatchObject([
    { run_id: SAMPLE_ID, job: "triage", state: "complete", tasks: 2, accepted: 2, findings: 2 },
  ]);
  expect(await showRun(directory)).toMatchObject({ ...stored, state: "complete" });
  expect(await verify(SAMPLE_ID, { runsDir: SAMPLES, digest: stored.digest })).toMatchObject({
    ok: true,
    checked: { trace_lines: 24, files: 21, answers: 4 },
    unchecked: [{ file: "stdin" }],
  });
});

test("format 1 can be resumed", async () => {
  const { directory, read, killAt, options } = sample();
  const stored = JSON.parse(read("result.json"));
  expect(await resume(directory, options())).toEqual(stored);

  killAt(/"role":"synthesis"/);
  const manifest = readManifest(directory);
  expect((await compileJob(manifest.job.definition as unknown as JobDefinition)).name).toBe("triage");
  expect(lastingOptions(manifest.options)).toMatchObject(manifest.options);
  const { record, slicing } = RunRecord.reopen(directory);
  record.close();
  expect(slicing).toEqual(JSON.parse(read("slices.json")));
  expect([record.accepted("s1.triage"), record.accepted("s2.triage")]).toEqual(stored.results);
});

test("a newer format is not taken for damage", async () => {
  const { directory, editJson, reseal } = sample();
  editJson("run.json", (manifest) => (manifest.format = 2));
  reseal();
  await expect(verify(directory)).rejects.toMatchObject({ remedy: "Upgrade porthole." });
});

test("an event from a later release is a link of the chain, and no damage", async () => {
  const { directory, reseal } = sample();
  reseal((event) => event.type === "planned" && Object.assign(event, { type: "foreseen" }));
  expect(await verify(directory)).toMatchObject({ ok: true, checked: { trace_lines: 23 } });
});

test("a workspace's run in format 1 is shown and verified", async () => {
  const runsDir = `${SAMPLES}-workspace`;
  const [{ directory, run_id }] = listRuns(runsDir);
  expect(await showRun(directory)).toMatchObject({
    state: "complete",
    findings: [{ rule: "decoy-read" }],
    results: [{ command: { exit_code: 3 }, changes: [{ path: "a.txt", change: "modified" }] }],
  });
  // Its folder is not kept, and that is all that is wrong.
  expect(await verify(run_id, { runsDir })).toMatchObject({ altered: [], checked: { trace_lines: 7, answers: 1 } });
});
