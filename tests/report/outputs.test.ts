import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { printResult } from "../../src/cli/outputs.js";
import { reviewJob, run, writeReports } from "../../src/index.js";
import { checkReports } from "../../src/library/reports.js";
import { folderWith } from "../material/tree.js";
import { failingLogs, modelFlags, ollamaFor, project } from "../rig/project.js";
import { sampleRun } from "./sample.js";

function print(flags) {
  const stdout = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  vi.stubEnv("GITHUB_ACTIONS", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  return printResult(sampleRun(), folderWith(), flags).finally(() => stdout.mockRestore());
}

test("makes missing folders, and touches no file until there is a result", async () => {
  const root = folderWith({ "old.md": "old ".repeat(5000) });
  const flags = { sarif: join(root, "a/b/r.sarif"), html: join(root, "r.html"), markdown: join(root, "old.md") };
  checkReports(flags);
  expect(readdirSync(root, { recursive: true }).sort()).toEqual(["a", "a/b", "old.md"]);
  expect(readFileSync(flags.markdown, "utf8")).toHaveLength(20_000);
  await print(flags);
  expect(JSON.parse(readFileSync(flags.sarif, "utf8")).version).toBe("2.1.0");
  expect(readFileSync(flags.html, "utf8")).toMatch(/^<!doctype html>.*cited plain/s);
  expect(readFileSync(flags.markdown, "utf8")).toMatch(/^## porthole review.*`\.\n$/s);
});

test("refuses a folder, a path below a file, and one file for two reports", () => {
  const root = folderWith({ file: "" });
  expect(() => checkReports({ html: root })).toThrow("it is a folder");
  expect(() => checkReports({ html: join(root, "file/r.html") })).toThrow(/Cannot write .*r\.html/);
  expect(() => checkReports({ html: `${root}/r`, sarif: `${root}/./r` })).toThrow("--sarif and --html both");
});

test.each([
  ["a file", "precious", "link"],
  ["nothing", "absent", "link"],
  ["a folder", ".", "link/precious"],
])("writes nothing through a checkout's link to %s", async (_, target, name) => {
  const [outside, checkout] = [folderWith({ precious: "kept" }), folderWith({ ".git/HEAD": "" })];
  symlinkSync(join(outside, target), join(checkout, "link"));
  const flags = { sarif: join(checkout, name), markdown: join(checkout, "r.md") };
  expect(() => checkReports(flags)).toThrow("is a link");
  await expect(print(flags)).rejects.toMatchObject({ remedy: expect.stringContaining("porthole runs show") });
  expect(readdirSync(outside)).toEqual(["precious"]);
  expect(readFileSync(join(outside, "precious"), "utf8")).toBe("kept");
  expect(existsSync(flags.markdown)).toBe(true);
});

test("follows the operator's own link to a folder", async () => {
  const [real, root] = [folderWith(), folderWith()];
  symlinkSync(real, join(root, "link"));
  await print({ markdown: join(root, "link/r.md") });
  expect(readdirSync(real)).toEqual(["r.md"]);
});

test("the command stops at a bad path before it starts a run", async () => {
  const { cli, dir } = project(failingLogs("api"));
  const refused = await cli(["triage", "logs", "--html", "logs", ...modelFlags(await ollamaFor())]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("Give --html another file.") });
  expect(readdirSync(dir)).toEqual(["logs"]);
});

test("a program writes the reports of a run", async () => {
  const { dir, runsDir } = project({ "notes.md": "Hello\n" });
  const result = await run(reviewJob({ directory: dir, modelFindings: "off" }), { runsDir });
  const [html, sarif] = [join(dir, "out/r.html"), join(dir, "out/r.sarif")];
  await writeReports(result, { html, sarif, runsDir });
  expect(readFileSync(html, "utf8")).toContain("notes.md");
  expect(JSON.parse(readFileSync(sarif, "utf8")).runs[0].properties.run_id).toBe(result.run_id);
});
