import { describe, expect, test } from "vitest";
import { fit } from "../../bench/fit.js";
import { PHRASES } from "../../src/apps/triage/select/phrases.js";
import { logSlicer } from "../../src/apps/triage/slicer.js";
import type { Slicing } from "../../src/contract/slice.js";
import { folderOf, serviceLog, sliceFiles, timeAt, windowsOf } from "./samples.js";

const repeat = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
const nameOf = (index: number) => String(index).replace(/\d/g, (digit) => "ghijklmnop"[Number(digit)]);
const failedStep = (output: string) =>
  `##[group]Run make test\n##[endgroup]\n${output}##[error]Process completed with exit code 1.\n`;

/** The cause's text, once it is seen to be the first suspect of the first slice. */
function causeOf(slicing: Slicing) {
  const [window] = windowsOf(slicing);
  expect(slicing.likely_cause).toMatchObject({ file: window.file, line: window.suspects?.[0] });
  expect(window.text).toContain(slicing.likely_cause?.text);
  expect(slicing.slices[0].facts?.cause_score).toBe(1);
  return slicing.likely_cause?.text;
}

test("each pattern of a phrase matches its example", () => {
  for (const { patterns, examples } of Object.values(PHRASES)) {
    for (const [index, pattern] of patterns.entries()) expect(examples[index]).toMatch(pattern);
  }
});

test("fitting gives weight to the feature that marks the right items, and none to one that all have", () => {
  const items = [
    { features: { telling: true, common: true }, right: true },
    { features: { misleading: true, common: true }, right: false },
  ];
  const weights = fit([{ items, share: 1 }], ["telling", "misleading", "common"]);
  expect(weights.telling).toBeGreaterThan(1);
  expect(weights.misleading).toBeLessThan(-1);
  expect(weights.common).toBeCloseTo(0, 1);
});

describe("in a failed build", () => {
  const passing = repeat(3000, (index) => `test ${nameOf(index)} ... ok`);

  test.each([
    [
      "a test's assertion",
      "--- FAIL: TestCartTotal (0.01s)\n    cart_test.go:41: expected 30 but got 25\n",
      "FAIL\nFAIL\tshop/cart\t2.1s\nmake: *** [test] Error 1\n",
      "expected 30 but got 25",
    ],
    [
      "a compile error",
      "src/cart.c:12:5: error: unknown type name 'price_t'\n   12 |     price_t total;\n      |     ^~~~~~~\n",
      "make[1]: *** [cart.o] Error 1\nmake: *** [all] Error 2\n",
      "unknown type name",
    ],
    [
      "a sanitizer's report",
      "==41==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020\n    #0 0x4f5a in total cart.c:9\n",
      "1 of 3001 tests failed\nmake: *** [check] Error 1\n",
      "heap-use-after-free",
    ],
    [
      "the detail of a test that the summary names",
      "FAIL: test_cart_total (shop.CartTest)\nTraceback (most recent call last):\n" +
        '  File "cart.py", line 4, in test_cart_total\n    check(cart)\nAssertionError: 25 != 30\n',
      "FAILED shop/test_cart.py::test_cart_total\n=== 1 failed, 3000 passed in 9.1s ===\n",
      "25 != 30",
    ],
  ])("%s far from the end beats the closing lines", async (_, detail, closing, expected) => {
    const log = failedStep(detail + passing + closing);
    expect(causeOf(await sliceFiles({ log }))).toContain(expected);
    expect(causeOf(await sliceFiles({ log }, { maxLines: 1 }))).toContain(expected);
  });

  test("a failed test beats the errors that passing tests print", async () => {
    const noise = (from: number) =>
      repeat(150, (index) => `ERROR no account for ${nameOf(from + index)} here\nok ${index}`);
    const failure =
      "  1) Cart adds an item:\n     AssertionError: expected 2 to equal 3\n      at total (cart.js:4:1)\n";
    const log = failedStep(`${noise(0)}${failure}${noise(500)}  1 failing\n`);
    expect(causeOf(await sliceFiles({ log }))).toContain("expected 2 to equal 3");
  });

  test("the end of the step is shown, however many errors come before it", async () => {
    const errors = repeat(300, (index) => `src/${nameOf(index)}.c:1:1: error: no ${nameOf(index)} here`);
    const slicing = await sliceFiles({ log: failedStep(errors + passing) }, { maxLines: 40 });
    expect(slicing.slices.map(({ facts }) => facts?.ends_failed_step)).toContain(true);
  });

  test("a tally leads back to the warning that it counts", async () => {
    const linting = repeat(60, (index) => `Linting ${nameOf(index)}`);
    const log = failedStep(`src/cart.swift:8:2: warning: line is too long\n${linting}Done. Found 1 violation.\n`);
    expect(causeOf(await sliceFiles({ log }))).toContain("line is too long");
  });

  test("being stopped for silence is the cause, whatever was printed before", async () => {
    const log = `##[group]Run make\nError: cannot find a cache\n${passing}No output has been received in the last 10m0s\n`;
    expect(causeOf(await sliceFiles({ log }))).toContain("No output has been received");
  });

  test("an error that the passing run has too is not the cause", async () => {
    const usual = "src/old.c:1:1: error: unknown pragma\n";
    const cwd = folderOf({ now: failedStep(`${usual}error: the linker gave up\n`), before: usual });
    expect(causeOf(await logSlicer({ paths: ["now"], cwd }).slice({}))).toContain("unknown pragma");
    expect(causeOf(await logSlicer({ paths: ["now"], baseline: "before", cwd }).slice({}))).toContain("linker");
  });
});

describe("among services", () => {
  test("the example incident's cause is the full disk", async () => {
    const slicing = await logSlicer({ paths: ["examples/incident"] }).slice({});
    expect(causeOf(slicing)).toContain("No space left on device");
    expect(slicing.likely_cause?.file).toBe("db.log");
  });

  test("the first error beats the louder ones that follow it, with no request ids", async () => {
    const refused = Object.fromEntries([31, 32, 33, 34].map((line) => [line, "FATAL connection refused"]));
    const slicing = await sliceFiles({
      "front.log": serviceLog(40, refused),
      "store.log": serviceLog(40, { 30: "ERROR bad value for max_pool in settings" }),
    });
    expect(causeOf(slicing)).toContain("max_pool");
    expect(slicing.slices[1].facts).toMatchObject({ follows_failure_elsewhere: true });
    expect(windowsOf(slicing)[0]).toMatchObject({ signals: [30], times: { 30: timeAt(30) } });
  });

  test("an error that was always there does not beat the one that is new", async () => {
    const always = Object.fromEntries([5, 60, 120, 190].map((line) => [line, "ERROR no avatar for user"]));
    const log = serviceLog(200, { ...always, 150: "ERROR ledger is out of balance" });
    expect(causeOf(await sliceFiles({ log }))).toContain("ledger");
  });

  /** Forty requests through three services. The pricing service says nothing of those that it drops. */
  function shop(folder: string, drops: (request: number) => boolean) {
    const logOf = (offset: number, text: string, skips = (_: number) => false) =>
      repeat(40, (request) =>
        skips(request)
          ? `${timeAt(request * 10 + offset)} INFO heartbeat`
          : `${timeAt(request * 10 + offset)} INFO ${text} trace_id=a1b2c3${request}`,
      );
    return {
      [`${folder}/front.log`]: logOf(0, "order received"),
      [`${folder}/pricing.log`]: logOf(1, "price looked up", drops),
      [`${folder}/mail.log`]: logOf(2, "receipt sent"),
    };
  }

  test("a service that logs no error is found where requests miss its step", async () => {
    const cwd = folderOf({
      ...shop("then", () => false),
      ...shop("broken", (request) => request >= 20),
      ...shop("healthy", (request) => request === 39),
    });
    const broken = await logSlicer({ paths: ["broken"], baseline: "then", cwd }).slice({});
    expect(causeOf(broken)).toContain("price looked up");
    expect(broken.likely_cause?.file).toBe("pricing.log");
    expect(broken.notes).toContainEqual(expect.stringContaining("20 of 40 requests miss a step"));
    expect((await logSlicer({ paths: ["healthy"], baseline: "then", cwd }).slice({})).likely_cause).toBeNull();
  });

  test("a request that never comes back from a service is that service's fault, and not its caller's", async () => {
    const logs = (folder: string, answered: number) => ({
      [`${folder}/front.log`]: repeat(40, (request) => {
        const lineAt = (offset: number, text: string) =>
          `${timeAt(request * 10 + offset)} INFO ${text} trace_id=a1b2c3${request}`;
        return lineAt(0, "order received") + (request < answered ? `\n${lineAt(2, "answer sent")}` : "");
      }),
      [`${folder}/pricing.log`]: repeat(
        40,
        (request) => `${timeAt(request * 10 + 1)} INFO asked trace_id=a1b2c3${request}`,
      ),
    });
    const cwd = folderOf({ ...logs("before", 40), ...logs("now", 25) });
    const { likely_cause } = await logSlicer({ paths: ["now"], baseline: "before", cwd }).slice({});
    expect(likely_cause).toMatchObject({ file: "pricing.log", line: 26 });
  });
});

describe("there is no cause", () => {
  test.each([
    ["in a quiet log", serviceLog(40)],
    ["in mere warnings", serviceLog(40, { 20: "WARN slow query took 900 ms" })],
    ["in a build that passed", "[Pipeline] sh\nerror: expected by a test\nFinished: SUCCESS\n"],
  ])("%s", async (_, log) => {
    expect((await sliceFiles({ log })).likely_cause).toBeNull();
  });

  test("in harmless lines that the baseline lacks", async () => {
    const exports = Object.fromEntries([3, 9, 15, 21, 27, 33].map((line) => [line, "INFO export written"]));
    const cwd = folderOf({ "now/api.log": serviceLog(40, exports), "before/api.log": serviceLog(40) });
    expect((await logSlicer({ paths: ["now"], baseline: "before", cwd }).slice({})).likely_cause).toBeNull();
  });

  test("in errors that the baseline has too", async () => {
    const log = serviceLog(40, { 20: "ERROR no avatar for user" });
    const cwd = folderOf({ "now/api.log": log, "then/api.log": log });
    expect(causeOf(await logSlicer({ paths: ["now"], cwd }).slice({}))).toContain("avatar");
    expect((await logSlicer({ paths: ["now"], baseline: "then", cwd }).slice({})).likely_cause).toBeNull();
  });
});
