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
