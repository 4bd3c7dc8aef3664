import fc from "fast-check";
import { expect, test } from "vitest";
import { annotations } from "../../src/report/annotations.js";
import { disarmed } from "../../src/report/workflow.js";
import { project } from "../rig/project.js";
import { commandsIn } from "./runner.js";
import { HOSTILE, largeRun, sampleRun } from "./sample.js";

const pieces = fc.constantFrom(":", "::", "#", "##[", "[", "{", " ", "\u00a0", "\u0085", "\n", "\r", "\\", "error");
const texts = fc.array(pieces, { size: "medium" }).map((parts) => parts.join(""));

test("no text is left with a command in it, and JSON keeps its value", () => {
  fc.assert(
    fc.property(texts, (text) => {
      expect(commandsIn(disarmed(text))).toEqual([]);
      expect(JSON.parse(disarmed(JSON.stringify({ text }, null, 2)))).toEqual({ text });
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(disarmed("  ::error::a\nstd::map ##[error]b")).toBe("  : :error::a\nstd::map ## [error]b");
});

test.each([
  ["a report", ["triage", "logs", "--dry-run"]],
  ["JSON", ["triage", "logs", "--dry-run", "--json"]],
  ["an error", ["triage", "##[error]missing"]],
])("under GitHub Actions the command prints none in %s", async (_, args) => {
  const { cli } = project({ "logs/##[error]a.log": "ERROR the disk is full\n" });
  const [elsewhere, there] = await Promise.all([cli(args), cli(args, { GITHUB_ACTIONS: "true" })]);
  expect(commandsIn(elsewhere.stdout + elsewhere.stderr)).not.toEqual([]);
  expect(commandsIn(there.stdout + there.stderr)).toEqual([]);
});

test("annotates open findings, and a run that is not complete", () => {
  expect(annotations(sampleRun("a,b:100%")).split("\n")).toEqual([
    "::notice title=porthole::Likely cause: src/a,b:100%25.js:3  a,b:100%25",
    "::error title=porthole::The run is incomplete: 1 task with no accepted result, and 1 file not read in full.",
    "::error file=src/a%2Cb%3A100%25.js,line=12,title=porthole%3A injection (high)::a,b:100%25",
    "::notice file=src/a%2Cb%3A100%25.js,line=60,title=porthole%3A a%2Cb%3A100%25 (low)::a,b:100%25",
    "",
  ]);
  expect(commandsIn(annotations({ ...largeRun(30), cause: undefined }))).toHaveLength(10);
});

test.each(HOSTILE)("%j adds no command or property to an annotation", (text) => {
  const [cause, , ...lines] = commandsIn(annotations(sampleRun(text)));
  expect(cause).toMatch(/^::notice title=porthole::Likely cause: /);
  expect(lines).toHaveLength(2);
  for (const line of lines) {
    expect(line).toMatch(/^::\w+ file=[^:,]+,line=\d+,title=[^:,]+::/);
    expect(line).not.toMatch(/##\[|%0A/);
  }
});
