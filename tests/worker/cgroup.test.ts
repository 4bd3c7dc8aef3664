import { expect, test } from "vitest";
import { ownCgroup } from "../../src/worker/cgroup.js";
import { project } from "../rig/project.js";

test.for<[string, Record<string, string>, string]>([
  ["its own mount", { "cgroup.controllers": "", "cgroup.procs": "1\n" }, ""],
  ["cgroup v1", { "memory/cgroup.procs": "1\n" }, ""],
  [
    "the host's hierarchy",
    {
      "cgroup.controllers": "",
      "cgroup.procs": "0\n0\n",
      "gone/memory.max": "",
      "user.slice/cgroup.procs": "11\n",
      "user.slice/libpod.scope/cgroup.procs": "1\n",
    },
    "/user.slice/libpod.scope",
  ],
])("a worker finds its limits under %s", ([, files, expected]) => {
  const { dir } = project(files);
  expect(ownCgroup(dir, 1)).toBe(dir + expected);
});
