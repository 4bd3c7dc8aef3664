import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { execReport } from "../../src/report/exec.js";
import { htmlReport } from "../../src/report/html/page.js";
import { markdownReport } from "../../src/report/markdown.js";
import { headline } from "../../src/report/outline.js";
import { folderWith } from "../material/tree.js";
import { sampleRun } from "./sample.js";

function commandRun(...exitCodes: number[]) {
  const results = exitCodes.map((exit_code) => ({
    ...sampleRun().results[1],
    command: { exit_code, stdout: "starting\n", stderr: "3 tests failed\n" },
    changes: [{ path: "precious.txt", change: "deleted" as const }],
  }));
  return sampleRun("plain", { status: "complete", findings: [], cause: undefined, results });
}

test.each([
  ["Markdown", markdownReport],
  ["HTML", (run) => htmlReport(run, folderWith())],
])("the %s report gives a command's exit code, changes and last errors", (_, report) => {
  const failed = report(commandRun(7));
  for (const part of ["The command exited with code 7", "precious.txt", "3 tests failed"])
    expect(failed).toContain(part);
  const passed = report(commandRun(0));
  expect(passed).toContain("precious.txt");
  expect(passed).not.toContain("3 tests failed");
});

test("the headline counts failed commands, beside findings, and not an analyser's exit code", () => {
  expect(headline(commandRun(0, 1, 2))).toBe("The exit code of 2 of 3 commands was not 0");
  expect(headline({ ...commandRun(7), findings: sampleRun().findings })).toMatch(/^Failed: .*exited with code 7$/);
  const analysed = commandRun(1);
  analysed.results[0].result = { findings: [] };
  expect(headline(analysed)).toBe("No findings");
});

test.each([
  ["plain", "-fix.patch"],
  ["plain", "-"],
  ["-dash", "it's $(mine).patch"],
  ["a\tb", "line\nbreak\\n.patch"],
  ["é \u202e'", "~x"],
])("the printed command applies a patch to %j from %j", (path, patch) => {
  const diff = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n";
  for (const isRepository of [true, false]) {
    const cwd = folderWith({ [`${path}/f`]: "old\n", [patch]: diff });
    if (isRepository) execFileSync("git", ["init", "-q"], { cwd });
    const here = vi.spyOn(process, "cwd").mockReturnValue(cwd);
    onTestFinished(() => here.mockRestore());
    const report = execReport(commandRun(0), cwd, { path, patch }, (_, text) => text);
    execFileSync("bash", ["-c", /apply it with: (.*)/.exec(report)[1]], { cwd });
    expect(readFileSync(join(cwd, path, "f"), "utf8")).toBe("new\n");
  }
});
