import { expect, inject, it } from "vitest";
import { dryRun, triageJob } from "../../../src/index.js";
import { ollamaFor, project } from "../../rig/project.js";

const [engine] = inject("engines");
const triage = triageJob({ paths: ["build.log"] });
const routine = (from: number) => Array.from({ length: 80 }, (_, n) => `Compiling module ${from + n} of the project`);
const BUILD = [
  "$ make",
  "error: could not fetch the optional cache, going on without it",
  ...routine(0),
  "warning: a mirror timed out",
  ...routine(80),
  "src/main.c:12:5: error: 'total' undeclared (first use in this function)",
  "make: *** [Makefile:3: main.o] Error 1",
  'The command "make" exited with 2.',
  "Done. Your build exited with 1.\n",
].join("\n");
const CAUSE = { file: "build.log", line: 164 };

it("gives the host's cause before any call, reads only what the dry run shows, and cites the line that says it", async () => {
  const ollama = await ollamaFor(({ kind, fit }) =>
    kind === "work" ? { ...fit, finding: "The name total is undeclared in a function" } : fit,
  );
  const { run, dir, events } = project({ "build.log": BUILD }, engine);
  const result = await run(triage, { ollama: [ollama.url] });
  const { slices } = await dryRun({ ...triage, directory: dir });

  expect(events[0]).toMatchObject({ type: "run-started", likely_cause: CAUSE });
  expect(result).toMatchObject({ status: "complete", likely_cause: CAUSE, cause: { ...CAUSE, chosen_by: "host" } });
  expect(result.summary).toMatch(/^Likely cause: some likely cause \[build.log:164\]\n/);
  expect(ollama.chats.map(({ kind }) => kind)).toEqual(["work", "summary"]);
  expect(ollama.chats[0].last).toContain(slices[0].text.trim());
  expect(ollama.chats[0].fit.evidence).not.toEqual(["build.log:164"]);
  expect(result.findings).toMatchObject([{ citations: [CAUSE] }]);
  expect(result.slices[1]).toMatchObject({ reserve: true });
  expect(result.unread).toContainEqual({ file: "build.log", reason: expect.stringContaining("--thorough") });
});

it("reads the reserve when the first slice shows nothing, and still gives the host's cause", async () => {
  const ollama = await ollamaFor(({ fit }) => ({ ...fit, severity: "none" }));
  const { run } = project({ "build.log": BUILD }, engine);
  const { results, slices, summary } = await run(triage, { ollama: [ollama.url] });

  expect(slices.length).toBeGreaterThan(1);
  expect(results).toHaveLength(slices.length);
  expect(summary).toMatch(
    /^Likely cause: .*undeclared.* \[build.log:164\]\nThe worker that read this line saw no failure/,
  );
});

it("folds nothing and holds nothing back when it is thorough, and has no cause when nothing is wrong", async () => {
  const { dir, run } = project({ "build.log": BUILD, "well.log": "INFO ready\n" });
  const { slices } = await dryRun({ ...triageJob({ paths: ["build.log"], thorough: true }), directory: dir });
  for (const { reserve, text, start_line, end_line } of slices)
    expect([reserve, text.trimEnd().split("\n").length]).toEqual([undefined, end_line - start_line + 1]);
  expect(await run(triageJob({ paths: ["well.log"] }))).toMatchObject({ likely_cause: null, usage: { calls: 0 } });
});
