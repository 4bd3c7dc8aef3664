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

it("lists a .porthole folder that holds anything but runs", async () => {
  expect((await plan({ "a.py": "x = 1\n", ".porthole/runs/x": "" })).unread).toEqual([]);
  expect((await plan({ "a.py": "x = 1\n", ".porthole/hidden.py": "y = 2\n" })).unread).toMatchObject([
    { file: ".porthole" },
  ]);
});
