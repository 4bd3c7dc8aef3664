// A tool's own word that it gave up, or got over a failure, is not the cause.
import { describe, expect, test } from "vitest";
import { sliceFiles } from "./samples.js";

const causeOf = async (log: string) => (await sliceFiles({ log })).likely_cause?.text ?? null;

describe("in Ansible's log", () => {
  const task = (...lines: string[]) => `TASK [a step] ****\n${lines.join("\n")}\n\n`;
  const fatal = (message: string, host = "db1") => `fatal: [${host}]: FAILED! => {"msg": "${message}"}`;
  const recap = (failed: number, rescued = 0) =>
    `PLAY RECAP ****\ndb1 : ok=3 changed=1 unreachable=0 failed=${failed} skipped=0 rescued=${rescued} ignored=0\n`;
  const probe = fatal("stat: /srv/lock: No such file or directory");
  const real = fatal("Service depot is masked");

  test.each([
    ["ignored", task(probe, "...ignoring"), 0],
    ["ignored, in a loop", task("failed: [db1] (item=a) => {}", "ok: [db1] => (item=b)", "...ignoring"), 0],
    ["ignored, on many lines", task("fatal: [db1]: FAILED! =>", "  msg: 'ERROR: no lock'", "...ignoring"), 0],
    ["retried", task("FAILED - RETRYING: [db1]: wait (2 retries left).", "ok: [db1]"), 0],
    ["rescued", task(probe), 1],
  ])("a failure that was %s is not the cause", async (_, earlier, rescued) => {
    expect(await causeOf(earlier + task(real) + recap(1, rescued))).toContain("masked");
    expect(await causeOf(earlier + recap(0, rescued))).toBeNull();
  });

  test("a failure stands if another host's, or an earlier one like it, was ignored", async () => {
    expect(await causeOf(task(real, fatal("no lock", "db2"), "...ignoring") + recap(1))).toContain("masked");
    const { likely_cause } = await sliceFiles({ log: task(real, "...ignoring") + task(real) + recap(1) });
    expect(likely_cause?.line).toBe(6);
  });
});

describe.each([
  [
    "BuildKit",
    (line: string) => `#5 2.311 ${line}`,
    'ERROR: failed to solve: process "/bin/sh -c pip install ." did not complete successfully: exit code: 1',
  ],
  ["GitHub Actions", (line: string) => line, "##[error]Process completed with exit code 1."],
  ["a terminal", (line: string) => line, ""],
])("under %s, pip's wrapper gives way to", (_, wrap, ending) => {
  test.each([
    [["error: command 'cc' failed: No such file or directory"]],
    [
      [
        "src/scale.c:1:10: fatal error: Python.h: No such file or directory",
        "error: command '/usr/bin/cc' failed with exit code 1",
      ],
    ],
    [["Error: pg_config executable not found."]],
    [["error: can't find Rust compiler"]],
    [["ModuleNotFoundError: No module named 'numpy'"]],
  ])("%j", async (output) => {
    const lines = [
      "Collecting scale",
      "  Building wheel for scale (setup.py): finished with status 'error'",
      "  error: subprocess-exited-with-error",
      "  × python setup.py bdist_wheel did not run successfully.",
      "  │ exit code: 1",
      ...["running build_ext", ...output, "[end of output]"].map((line) => `      ${line}`),
      "  note: This error originates from a subprocess, and is likely not a problem with pip.",
      "  ERROR: Failed building wheel for scale",
      "ERROR: Could not build wheels for scale, which is required to install pyproject.toml-based projects",
    ];
    expect(await causeOf(`${[...lines.map(wrap), ending].join("\n")}\n`)).toContain(output[0]);
  });
});
