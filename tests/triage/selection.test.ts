import fc from "fast-check";
import { expect, test } from "vitest";
import { logSlicer } from "../../src/apps/triage/slicer.js";
import { folderOf, rangesOf, serviceLog, sliceFiles, textOf, timeAt, windowsOf } from "./samples.js";

const repeat = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
const nameOf = (index: number) => String(index).replace(/\d/g, (digit) => "ghijklmnop"[Number(digit)]);

test("50,000 copies of an error cost one slice, with their count and times", async () => {
  const log = repeat(50_000, (index) => `${timeAt(index)} ERROR pool exhausted after ${index} ms`);
  const { slices } = await sliceFiles({ log }, { maxLines: 100 });
  expect(slices).toMatchObject([
    { strong: true, time: timeAt(0), facts: { repeats: 50_000, last_time: timeAt(49_999) } },
  ]);
  expect(slices[0].note).toContain("50000 times");
});

test("a flood of unique errors does not hide one that is different", async () => {
  const flood = (from: number) => repeat(12_000, (index) => `ERROR no account for user ${nameOf(from + index)}`);
  const slicing = await sliceFiles({ log: `${flood(0)}ERROR certificate has expired\n${flood(12_000)}` });
  expect(textOf(slicing)).toContain("certificate has expired");
  expect(slicing.slices).toHaveLength(2);
}, 20_000);

test("rotated parts count as one log, and the earliest showing is the one picked", async () => {
  const slicing = await sliceFiles({
    "api.log": serviceLog(90, { 80: "ERROR lease lost" }),
    "api.log.1": serviceLog(30, { 20: "ERROR lease lost" }),
  });
  expect(slicing.slices).toMatchObject([
    { windows: [{ file: "api.log.1" }], facts: { repeats: 2, first_time: timeAt(20), last_time: timeAt(80) } },
  ]);
});

test("keeps a stack trace whole", async () => {
  const trace = `${repeat(30, (index) => `\tat shop.Cart.add(Cart.java:${index})`)}Caused by: disk\n\tat shop.Disk.write(Disk.java:1)\n`;
  const slicing = await sliceFiles({ log: serviceLog(50, { 50: "ERROR checkout" }) + trace + serviceLog(50) });
  expect(slicing.slices).toHaveLength(1);
  expect(textOf(slicing)).toContain(trace);
});

const travisStep = (command: string, output: string, code: number) =>
  `travis_time:start:1a\r\x1b[0K$ ${command}\r\n${output}travis_time:end:1a\r\x1b[0K\x1b[31;1mThe command "${command}" exited with ${code}.\x1b[0m\r\n`;
const githubStep = (command: string, output: string) => `##[group]Run ${command}\n##[endgroup]\n${output}`;
const NOISE = repeat(200, (index) => `error: expected by the test of ${nameOf(index)}`);
const CAUSE = `${repeat(200, (index) => `read file ${index}`)}These files need formatting:\nsrc/cart.ts\n`;

test.each([
  ["Travis CI", `${travisStep("lint", CAUSE, 1)}${travisStep("test", NOISE, 0)}Done. Your build exited with 1.\n`],
  [
    "GitHub Actions",
    `${githubStep("test", NOISE)}${githubStep("lint", CAUSE)}##[error]Process completed with exit code 1.\nPost job cleanup.\n${NOISE}`,
  ],
  [
    "GitLab",
    `Executing "step_script" stage\n${CAUSE}Running after_script\n${repeat(90, () => "tidy")}ERROR: Job failed: exit code 1\n`,
  ],
])("on %s, shows the end of the failed step, though it has no failure wording", async (_, log) => {
  const slicing = await sliceFiles({ log }, { maxLines: 30 });
  expect(windowsOf(slicing)[0].text).toContain("These files need formatting:\nsrc/cart.ts\n");
  expect(textOf(slicing)).not.toContain("travis_");
});

test("a baseline puts what is new first, and tells what is gone", async () => {
  const beats = repeat(20, () => "INFO heartbeat sent");
  const cwd = folderOf({
    "now/api.log": serviceLog(200, { 20: "FATAL usual complaint", 120: "WARN replica lags" }),
    "then/api.log": serviceLog(200, { 20: "FATAL usual complaint" }) + beats,
  });
  expect(windowsOf(await logSlicer({ paths: ["now"], cwd }).slice({}))[0].text).toContain("usual complaint");
  const compared = await logSlicer({ paths: ["now"], baseline: "then", cwd }).slice({});
  expect(windowsOf(compared)[0].text).toContain("replica lags");
  expect(compared.notes).toEqual([expect.stringContaining("heartbeat sent")]);
});

test("the first failure of a request ranks above those that it caused", async () => {
  const { slices } = await sliceFiles({
    "front.log": serviceLog(40, { 21: "FATAL cannot render trace_id=4bf92f35" }),
    "store.log": serviceLog(40, { 20: "ERROR disk is full trace_id=4bf92f35" }),
  });
  expect(slices).toMatchObject([
    { windows: [{ file: "store.log" }], traces: ["4bf92f35"], time: timeAt(20) },
    { windows: [{ file: "front.log" }], traces: ["4bf92f35"], facts: { follows_failure_elsewhere: true } },
  ]);
});

test("since and until narrow the scan and the windows", async () => {
  const log = serviceLog(300, { 50: "ERROR early", 150: "ERROR inside", 250: "ERROR late" });
  expect(rangesOf(await sliceFiles({ log }, { since: timeAt(148), until: timeAt(153) }))).toEqual([[148, 153]]);
  expect(() => logSlicer({ paths: [], since: "teatime" })).toThrow(/not a time/);
});

test("says what did not fit the budget", async () => {
  const cwd = folderOf({ log: serviceLog(300, { 50: "FATAL disk is full", 250: "ERROR lease lost" }) });
  const { unread } = await logSlicer({ paths: ["log"], cwd }).slice({ maxSlices: 1 });
  expect(unread).toEqual([{ file: "log", reason: expect.stringContaining("line 250") }]);
});

test("any log and budget give windows that fit and do not overlap", async () => {
  const line = fc.constantFrom(
    "ok",
    "",
    "ERROR a",
    "error: b c",
    "  at f(x)",
    "FATAL d",
    "BUILD FAILURE",
    "x".repeat(300),
  );
  const numbers = fc.integer({ min: 1, max: 80 });
  const property = fc.asyncProperty(fc.array(line, { size: "large" }), numbers, async (lines, maxLines) => {
    const slicing = await sliceFiles({ log: `${lines.join("\n")}\nFATAL e\n` }, { maxLines, windowChars: 1000 });
    const held = rangesOf(slicing).flatMap(([start, end]) =>
      Array.from({ length: end - start + 1 }, (_, at) => start + at),
    );
    expect(held.length).toBeGreaterThan(0);
    expect(held.length).toBeLessThanOrEqual(maxLines);
    expect(new Set(held).size).toBe(held.length);
    for (const window of windowsOf(slicing)) expect(window.text.length).toBeLessThanOrEqual(1000);
  });
  await fc.assert(property, { seed: 4, numRuns: 40 });
}, 20_000);

test("points at one line of each kind that says what failed, and not at the CI system's word on the step", async () => {
  const log = [
    "##[group]Run make",
    "cc -c a.c",
    "a.c:1:5: error: no x",
    "a.c:2:5: error: no x",
    "##[error]Process completed with exit code 1.",
  ];
  const [window] = windowsOf(await sliceFiles({ log: `${log.join("\n")}\n` }));
  expect(window.suspects).toEqual([expect.toBeOneOf([3, 4])]);
});
