import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { showRun } from "../../src/library/show.js";
import { lock } from "../../src/runs/lock.js";
import { prune } from "../../src/runs/prune.js";
import { RunRecord } from "../../src/runs/record.js";
import { project } from "../rig/project.js";
import { SAMPLE_ID, SAMPLES, sample, tamperer } from "./sample.js";

const DAY_MS = 86_400_000;

/** Runs that started so many days ago, newest first. */
function runsAged(...days: number[]) {
  const user = project();
  const runs = days.map((age, index) => {
    const id = `20260101-1200${59 - index}-0000`;
    const directory = join(user.runsDir, id);
    cpSync(join(SAMPLES, SAMPLE_ID), directory, { recursive: true });
    const tamper = tamperer(directory);
    tamper.editJson("run.json", (manifest) => (manifest.started = new Date(Date.now() - age * DAY_MS).toISOString()));
    return { id, directory, ...tamper };
  });
  return { ...user, runs, ids: runs.map(({ id }) => id), left: () => readdirSync(user.runsDir).sort().reverse() };
}

describe("list", () => {
  test("tells complete, running, unfinished and damaged runs apart", async () => {
    const { runs, ids, cli } = runsAged(0, 0, 0, 0, 0);
    const [, running, killed, altered, garbled] = runs;
    running.killAt(/"task-started"/);
    lock(running.directory);
    killed.killAt(/"role":"synthesis"/);
    altered.editLines((lines) => lines.toSpliced(2, 1));
    garbled.edit("run.json", () => "[");
    const { stdout } = await cli(["runs", "list"]);
    expect(
      stdout
        .trimEnd()
        .split("\n")
        .map((line) => line.split(/ {2,}/)),
    ).toEqual([
      ["RUN", "JOB", "STATE", "ACCEPTED", "FINDINGS"],
      [ids[0], "triage", "complete", "2 of 2", "2"],
      [ids[1], "triage", "running", "0 of 2", "-"],
      [ids[2], "triage", "unfinished", "2 of 2", "-"],
      [ids[3], "triage", "damaged", "2 of 2", "2"],
      [ids[4], "-", "damaged", "-", "-"],
    ]);
  });

  test("is empty where there is no runs directory", async () => {
    expect(JSON.parse((await project().cli(["runs", "list", "--json"])).stdout)).toEqual({ format: 1, runs: [] });
  });
});

describe("show", () => {
  test("prints the report and the tree, and writes a report", async () => {
    const { cli, dir } = sample();
    const { code, stdout } = await cli(["runs", "show", SAMPLE_ID, "--html", "report.html"]);
    expect(code).toBe(0);
    expect(stdout).toContain("HIGH The database refused the connection.");
    expect(
      stdout
        .slice(stdout.indexOf("\nTasks\n"))
        .replace(/[\d.]+ s\b/g, "T")
        .trim()
        .split("\n"),
    ).toEqual([
      "Tasks",
      "  s1.triage stdin:1-7  accepted  small:3b, 120 tokens, T",
      "  └─ reviewer-1  accepted  big:7b, 120 tokens, T",
      "  s2.triage stdin:55-62  accepted  big:7b, 240 tokens, T",
      expect.stringContaining("  ├─ attempt 1  rejected  small:3b, 120 tokens, T  citation: "),
      "  └─ attempt 2  accepted  big:7b, 120 tokens, T",
    ]);
    expect(existsSync(join(dir, "report.html"))).toBe(true);
  });

  test("tells a killed run from its trace", async () => {
    const { directory, killAt, read } = sample();
    const { findings } = JSON.parse(read("result.json"));
    killAt(/"role":"synthesis"/);
    expect(await showRun(directory)).toMatchObject({ state: "unfinished", status: "interrupted", findings });
  });

  test("shows an attempt that was under way, with the tokens that it had spent", async () => {
    const { directory, killAt } = sample();
    killAt(/"attempt-ended","task_id":"s1.triage"/);
    const [first] = (await showRun(directory)).tree;
    expect(first).toMatchObject({
      verdict: "unfinished",
      attempts: [{ outcome: "unfinished", model: "small:3b", tokens: 120 }],
    });
  });

  test("does not pass off a changed result as the run's", async () => {
    const { directory, editJson } = sample();
    editJson("result.json", (result) => (result.findings = []));
    const { state, findings, warnings } = await showRun(directory);
    expect([state, findings.length, warnings]).toEqual([
      "damaged",
      2,
      [expect.stringContaining("result.json was changed")],
    ]);
  });
});

describe("prune", () => {
  test.for([
    [["--keep", "1"], 1],
    [["--older-than", "30d"], 2],
    [["--keep", "3", "--older-than", "30d"], 3],
    [["--keep", "1", "--older-than", "30d"], 2],
    [["--keep", "0", "--dry-run"], 4],
  ] as const)("%j leaves the newest %i", async ([flags, count]) => {
    const { cli, ids, left } = runsAged(1, 29, 31, 90);
    expect((await cli(["runs", "prune", ...flags])).code).toBe(0);
    expect(left()).toEqual(ids.slice(0, count));
  });

  test.for([[[]], [["--older-than", "30"]]])("%j removes nothing, and says what to pass", async ([flags]) => {
    const { cli, ids, left } = runsAged(90);
    expect(await cli(["runs", "prune", ...flags])).toMatchObject({ code: 2, stderr: expect.stringContaining("30d") });
    expect(left()).toEqual(ids);
  });

  test("leaves a live run, what is not a run, and all that a link leads to", () => {
    const { dir, runsDir, runs, left } = runsAged(1, 2, 3);
    const [live, linked, plain] = runs;
    const unlock = lock(live.directory);
    renameSync(linked.directory, join(dir, "elsewhere"));
    symlinkSync(join(dir, "elsewhere"), linked.directory);
    symlinkSync(join(dir, "elsewhere"), join(plain.directory, "link"));
    for (const name of ["notes", "20250101-000000-0000"]) mkdirSync(join(runsDir, name));

    expect(prune(runsDir, { keep: 0 })).toMatchObject({
      removed: [plain.id],
      skipped: [{ run_id: live.id }, { run_id: "20250101-000000-0000" }],
    });
    unlock();
    expect(prune(runsDir, { keep: 0 }).removed).toEqual([live.id]);
    expect(left()).toEqual(["notes", linked.id, "20250101-000000-0000"]);
    expect(readdirSync(join(dir, "elsewhere"))).toContain("run.json");
  });

  test("exits 3 if it cannot remove a run, and removes it the next time", async () => {
    const { cli, runs, ids, left } = runsAged(1, 2);
    // Too deep for any path to reach its end, which stops root too.
    const deep = Array(12).fill("d".repeat(200)).join("/");
    const inRun = (script: string) => execFileSync("sh", ["-c", script], { cwd: runs[0].directory });
    inRun(`mkdir -p a/${deep} b/${deep} && mv b a/${deep}`);
    const failed = await cli(["runs", "prune", "--keep", "0"]);
    inRun("rm -r a");
    expect(failed).toMatchObject({ code: 3, stdout: expect.stringContaining("could not be removed") });
    expect(left()).toEqual([ids[0]]);
    expect((await cli(["runs", "prune", "--keep", "0"])).code).toBe(0);
    expect(left()).toEqual([]);
  });

  test("refuses a link in the default folder's place, but not a folder that is named", async () => {
    const { dir, runsDir, cli } = runsAged(1);
    renameSync(runsDir, join(dir, "elsewhere"));
    symlinkSync(join(dir, "elsewhere"), runsDir);
    expect(await cli(["runs", "prune", "--keep", "0"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("is a link"),
    });
    expect((await cli(["runs", "prune", "--keep", "0", "--runs-dir", "elsewhere"])).stdout).toContain("Removed 1 run");
  });
});

test.for(["resume", "show", "verify"])(
  "%s takes the latest run only if it is private, as one from a checkout is not",
  async (command) => {
    const { directory, cli } = sample();
    chmodSync(directory, 0o755);
    expect(await cli(["runs", command])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("may be someone else's"),
    });
    expect((await cli(["runs", command, SAMPLE_ID])).code).toBe(0);
    chmodSync(directory, 0o700);
    expect((await cli(["runs", command])).code).toBe(0);
  },
);

describe("resume", () => {
  test.for<[string, (run: ReturnType<typeof sample>) => unknown]>([
    ["trace.jsonl was changed", ({ editLines }) => editLines((lines) => lines.toSpliced(2, 1))],
    ["slices.json was changed", ({ edit }) => edit("slices.json", (text) => text.replace("refused", "granted"))],
    ["s3.triage is not a regular file", ({ dir, directory }) => symlinkSync(dir, join(directory, "workers/s3.triage"))],
  ])("refuses a run where %s, and leaves no lock", ([message, tamper]) => {
    const run = sample();
    run.killAt(/"task-ended"/);
    RunRecord.reopen(run.directory).record.close();
    tamper(run);
    expect(() => RunRecord.reopen(run.directory)).toThrow(message);
    expect(readdirSync(run.directory).join()).not.toContain("lock");
  });

  test("takes a lead on another machine for alive, and says which file to delete", () => {
    const { directory } = sample();
    writeFileSync(join(directory, "lock-a-b-c-1-1"), "");
    expect(() => lock(directory)).toThrow(
      expect.objectContaining({ remedy: expect.stringContaining("lock-a-b-c-1-1") }),
    );
  });
});
