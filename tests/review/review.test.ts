import { expect, it } from "vitest";
import { dryRun, reviewJob } from "../../src/index.js";
import { project } from "../rig/project.js";

const plan = (files) => dryRun({ ...reviewJob({}), directory: project(files).dir });

it("reads all of a program that is named like prose, and lists the prose that it passes over", async () => {
  const filler = "one more line of plain words here\n".repeat(300);
  const { slices, unread } = await plan({ "run.md": `#!/bin/sh\n${filler}`, "notes.md": filler });

  expect(new Set(slices.map(({ file }) => file))).toEqual(new Set(["run.md"]));
  expect(slices.at(-1).end_line).toBe(301);
  expect(new Set(unread.map(({ file }) => file))).toEqual(new Set(["notes.md"]));
});

it("lists a .porthole folder that holds anything but its own runs", async () => {
  const { cli } = project({ "a.py": "x = 1\n", ".porthole/runs/x": "", "lib/.porthole/runs/hidden.py": "y = 2\n" });
  const { unread } = JSON.parse((await cli(["review", "--dry-run", "--json"])).stdout);
  expect(unread).toMatchObject([{ file: "lib/.porthole" }]);
});

it("shows on a dry run the secrets that need no model", async () => {
  const token = ["ghp", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"].join("_");
  const { stdout } = await project({ "a.py": `x = "${token}"\n` }).cli(["review", "--dry-run"]);
  expect(stdout).toMatch(/HIGH .*fingerprint [0-9a-f]{16}\)\n +a\.py:1 +x = "\[REDACTED/);
});

it("counts a review's model calls on a dry run, and makes none with the model off", async () => {
  const { cli } = project({ "a.py": "x = 1\n", "auth.py": "allowed = is_admin(person)\n" });
  expect((await cli(["review", "--dry-run"])).stdout).toContain("That takes 3 model calls");
  const off = JSON.parse((await cli(["review", "--dry-run", "--json", "--model-findings", "off"])).stdout);
  expect(off.model_calls).toBe(0);
  expect(off.slices.map(({ facts }) => facts)).toEqual(["semgrep", "ruff"].map((worker) => ({ worker, files: 2 })));
});

it("names the analysers that there are when it is given another", async () => {
  const { code, stderr } = await project({ "a.py": "" }).cli(["review", "--analysers", "ruff,bandit"]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/"bandit".*semgrep, ruff, shellcheck, zizmor/s);
});
