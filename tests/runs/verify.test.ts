import { execFileSync } from "node:child_process";
import { renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sha256 } from "../../src/contract/protocol.js";
import { verify } from "../../src/index.js";
import { ACCEPTED, sample } from "./sample.js";

type Run = ReturnType<typeof sample>;

const WINDOW = "workers/s1.triage/1/window/stdin";
const REJECTED = "workers/s2.triage/1/verdict.json";

async function alteredBy(tamper: (run: Run) => unknown) {
  const run = sample();
  tamper(run);
  return (await verify(run.directory)).altered.map(({ file, reason }) => `${file} ${reason}`);
}

describe("a plain change is named, and nothing else is", () => {
  test.for<[string, (run: Run) => unknown, string | RegExp]>([
    ["a window", ({ edit }) => edit(WINDOW, (text) => text.replace("refused", "granted")), `${WINDOW} was changed`],
    [
      "a verdict",
      ({ edit }) => edit(REJECTED, (text) => text.replace("rejected", "accepted")),
      `${REJECTED} was changed`,
    ],
    ["the slices", ({ edit }) => edit("slices.json", (text) => `${text} `), "slices.json was changed"],
    ["the manifest", ({ edit }) => edit("run.json", () => "{"), "run.json was changed"],
    ["a removed file", ({ directory }) => rmSync(join(directory, WINDOW)), `${WINDOW} is missing`],
    ["an added file", ({ directory }) => writeFileSync(join(directory, `${WINDOW}.2`), ""), `${WINDOW}.2 was added`],
    ["the result", ({ editJson }) => editJson("result.json", (run) => run.findings.pop()), "result.json was changed"],
    ["a torn result", ({ edit }) => edit("result.json", (text) => text.slice(0, 99)), "result.json is not JSON"],
    ["a null result", ({ edit }) => edit("result.json", () => "null"), "result.json does not hold what it should"],
    ["a removed result", ({ directory }) => rmSync(join(directory, "result.json")), "result.json is missing"],
    [
      "the digest",
      ({ editJson }) => editJson("result.json", (run) => (run.digest = sha256(""))),
      /^result.json has a digest/,
    ],
    [
      "a trace line",
      ({ edit }) => edit("trace.jsonl", (text) => text.replace('"by":"lead"', '"by":"scanner"')),
      /^trace.jsonl was changed at line 3,/,
    ],
    [
      "a removed line",
      ({ editLines }) => editLines((lines) => lines.toSpliced(2, 1)),
      /^trace.jsonl was changed at line 2, or between/,
    ],
    ["a garbled line", ({ editLines }) => editLines((lines) => lines.with(2, "\0")), /^trace.jsonl has .* at line 3$/],
    ["a cut trace", ({ editLines }) => editLines((lines) => lines.slice(0, -3)), "trace.jsonl was cut short"],
    ["a removed trace", ({ directory }) => rmSync(join(directory, "trace.jsonl")), "trace.jsonl was cut short"],
    ["text after the end", ({ edit }) => edit("trace.jsonl", (text) => `${text}{`), "trace.jsonl has part of a line"],
  ])("%s", async ([, tamper, named]) => {
    expect(await alteredBy(tamper)).toEqual([expect.stringMatching(named)]);
  });
});

describe("with every hash made anew", () => {
  const editTask = (run: Run, change: object) =>
    run.reseal(({ task }) => task?.task_id === "s2.triage" && Object.assign(task, change));

  test("a run that was not otherwise changed holds", async () => {
    expect(await alteredBy(({ reseal }) => reseal())).toEqual([]);
  });

  test.for<[string, (run: Run) => unknown, string]>([
    [
      "a rejection turned into an acceptance",
      (run) => run.forgeOutcome("s2.triage/1", ACCEPTED),
      `${REJECTED} says accepted, but its answer is rejected: the citation`,
    ],
    [
      "an acceptance turned into a rejection",
      (run) =>
        run.forgeOutcome("s2.triage/2", { outcome: "rejected", cause: "citation" }, { accepted: false, reason: "no" }),
      "workers/s2.triage/2/verdict.json says rejected, but its answer passes",
    ],
    [
      "a window",
      (run) => {
        run.edit(WINDOW, (text) => text.replace("refused", "granted"));
        run.reseal();
      },
      "workers/s1.triage/1/window is not the window that the receipt names",
    ],
    ["a result", (run) => editTask(run, { result: { severity: "none" } }), "ends s2.triage with a result that is not"],
    [
      "a quote",
      (run) => editTask(run, { citations: [{ file: "stdin", line: 62, text: "fine" }] }),
      "ends s2.triage with citations",
    ],
    ["a task with no attempt", (run) => editTask(run, { attempts: [] }), "ends s2.triage as accepted, although"],
    [
      "a second opinion that nobody gave",
      (run) => editTask(run, { second_opinion: { model: "m", rounds: 1 } }),
      "its reviewer did not approve",
    ],
  ])("%s is caught", async ([, tamper, named]) => {
    expect(await alteredBy(tamper)).toEqual([expect.stringContaining(named)]);
  });

  test("only the printed digest shows up a consistent forgery", async () => {
    const run = sample();
    const { digest } = JSON.parse(run.read("result.json"));
    expect((await run.cli(["runs", "verify", "--digest", digest])).code).toBe(0);
    run.editJson("result.json", (result) => (result.summary = "All is well."));
    run.reseal();
    expect((await verify(run.directory)).ok).toBe(true);
    const pinned = await run.cli(["runs", "verify", "--digest", digest]);
    expect(pinned).toMatchObject({ code: 1, stdout: expect.stringContaining("not the one that you gave") });
  });
});

describe("no read leaves the run", () => {
  // What lies outside is the very file that was recorded, so only a reader that stays inside can object.
  test.for([WINDOW, "workers/s1.triage/1/window", "trace.jsonl", "result.json", "run.json"])(
    "through a link at %s",
    async (name) => {
      const altered = await alteredBy(({ dir, directory }) => {
        renameSync(join(directory, name), join(dir, "outside"));
        symlinkSync(join(dir, "outside"), join(directory, name));
      });
      expect(altered).toContainEqual(expect.stringMatching(`^${name}.* is a link`));
    },
  );

  test("through a name in the trace", async () => {
    const named = (name: string) =>
      alteredBy(({ directory, reseal }) => {
        writeFileSync(join(directory, name), "text");
        reseal(({ type, files }) => type === "run-started" && Object.assign(files, { [name]: sha256("text") }));
      });
    expect(await named("inside")).toEqual([]);
    expect(await named("../outside")).toEqual(["../outside is not a path inside the run"]);
  });

  test("through a window's name in a contract", async () => {
    const altered = await alteredBy(({ editJson, reseal }) => {
      editJson("workers/s1.triage/1/contract.json", ({ windows }) => (windows[0].name = "../../../../../outside"));
      reseal();
    });
    expect(altered).toEqual([expect.stringContaining("is not a path inside the run")]);
  });

  test("and a FIFO does not hang it", async () => {
    const altered = await alteredBy(({ directory }) => {
      rmSync(join(directory, WINDOW));
      execFileSync("mkfifo", [join(directory, WINDOW)]);
    });
    expect(altered).toEqual([`${WINDOW} is not a regular file`]);
  });
});

test.for(["run.json", "slices.json", "workers/s1.triage/1/contract.json", REJECTED])(
  "a misshapen %s with a good hash is a finding",
  async (name) => {
    const altered = await alteredBy(({ edit, reseal }) => {
      edit(name, () => '{"windows": 1, "slices": [null], "attempt": []}');
      reseal();
    });
    expect(altered).toEqual([`${name} does not hold what it should`]);
  },
);

test("a killed run holds as far as it goes, and says so", async () => {
  const run = sample();
  run.killAt(/"task-ended"/);
  run.edit("trace.jsonl", (text) => `${text}{"time":"20`);
  expect(await run.cli(["runs", "verify"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("It is unfinished"),
  });
});

test("the command exits 1 for a change, prints no control character, and exits 2 for a mistake", async () => {
  const run = sample();
  writeFileSync(join(run.directory, "workers/s1.triage/1/a\x1b[2J\nb"), "");
  expect(await run.cli(["runs", "verify"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("/1/a b was added"),
  });
  expect(await run.cli(["runs", "verify", "nothing"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("There is no run"),
  });
  await expect(verify(run.directory, { digest: "abc" })).rejects.toMatchObject({ code: "usage" });
});
