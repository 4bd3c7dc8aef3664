import { expect, test } from "vitest";
import { execJob, resume, reviewJob, run } from "../../src/index.js";
import { sliceInputs } from "../../src/lead/slices.js";
import { compileJob } from "../../src/library/compile.js";
import { RunRecord } from "../../src/runs/record.js";
import { project } from "../rig/project.js";
import { repository } from "./changes/repository.js";

/** The record of a review that runs the change, and that ended before its first task. */
async function unfinishedReview() {
  const repo = repository({ "package.json": '{ "scripts": { "test": "node a.js" } }', "a.js": "" });
  repo.commit({ "a.js": "process.exit(1);\n" });
  const user = project();
  const job = await compileJob(
    reviewJob({ directory: repo.root, diff: "main", run: true, analysers: "none", modelFindings: "off" }),
  );
  RunRecord.create(user.runsDir, { job: job.stored, options: {} }, await sliceInputs(job, {})).close();
  return { repo, user };
}

test("a run that installs is not resumed without its install", async () => {
  const user = project({ "package.json": "{}" });
  const absent = { ...user.options(), env: { ...user.env, DOCKER_HOST: `unix://${user.dir}/absent.sock` } };
  await run(execJob({ path: user.dir, command: ["true"] }), { ...absent, install: true }).catch(() => {});
  await expect(resume(undefined, absent)).rejects.toMatchObject({ remedy: "Add --install." });
  await expect(resume(undefined, { ...absent, install: true })).rejects.toMatchObject({ code: "engine" });
});

test("it does not pass once the checkout has gone back to the base", async () => {
  const { repo, user } = await unfinishedReview();
  repo.git("checkout", "main");
  await expect(resume(undefined, user.options({ install: true }))).rejects.toThrow('the worker "run-base"');
});
