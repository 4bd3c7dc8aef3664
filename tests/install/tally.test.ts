import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { readTally, TestOutput } from "../../src/workspace/install/tally.js";

const printedBy = (runner: string) => readFileSync(`tests/install/fixtures/output/${runner}.txt`, "utf8");
const nested = ["passed sum > adds", "passed sum > adds zero", "failed sum > carries", "skipped sum > rounds"];
const flat = nested.map((test) => test.replace("sum > ", ""));
const ofPytest = [
  "passed test_a.py::test_adds",
  "passed test_a.py::test_zero[a - b]",
  "failed test_a.py::test_carries",
];

// Each file is what the real runner printed for two tests that pass, one that fails and one that is skipped.
it.each(
  Object.entries({
    jest: nested,
    mocha: nested,
    "node-tap": nested,
    "node-spec": nested,
    vitest: nested.map((test) => test.replace(" ", " a.test.js > ")),
    ava: flat,
    tape: flat,
    jasmine: [],
    pytest: ofPytest,
    "pytest-verbose": [...ofPytest, "skipped test_a.py::test_rounds"],
    "pytest-quiet": ofPytest.slice(2),
    unittest: ["passed adds", "passed zero", "failed carries", "skipped rounds"].map((test) =>
      test.replace(/ (.*)/, " test_$1 (test_a.Sum.test_$1)"),
    ),
    go: ["passed Adds", "passed Adds/zero", "failed Carries", "skipped Rounds"].map((test) =>
      test.replace(" ", " example.com/sum.Test"),
    ),
    cargo: ["passed adds", "passed src/lib.rs - f", "failed carries", "skipped rounds"],
  }),
)("reads %s, also in colour and with CRLF", (runner, names) => {
  const plain = printedBy(runner);
  for (const output of [plain, plain.replace(/^.*$/gm, "\x1b[32m$&\x1b[0m\r")]) {
    const tally = readTally(output);
    expect(tally).toMatchObject({ passed: 2, failed: 1, skipped: 1 });
    expect(tally.runners).toHaveLength(1);
    expect(tally.tests.map(({ name, status }) => `${status} ${name}`).sort()).toEqual(names.toSorted());
  }
});

// node-tap prints Mocha's report, with fractions of a millisecond.
it.each(["7ms", "903.655ms", "2s", "1.5s"])("reads the same from a suite that took %s", (time) => {
  const output = printedBy("mocha")
    .replace(/(?<=passing ).*/, `(${time})`)
    .replace(/✔ \w+$/m, "$& (41.5ms)");
  expect(output).toMatch(new RegExp(`41.5ms.*passing \\(${time}`, "s"));
  expect(readTally(output)).toEqual(readTally(printedBy("mocha")));
});

it.each(["vitest", "jest", "mocha"])("keeps a time that ends a test's name, in %s", (runner) => {
  const { tests } = readTally(printedBy(runner).replaceAll("carries", "waits 500ms"));
  const failed = tests.filter(({ status }) => status === "failed");
  expect(failed).toEqual([{ name: expect.stringMatching(/sum > waits 500ms$/), status: "failed" }]);
});

it("adds up workspaces and runners", () => {
  const prefixed = printedBy("jest").replace(/^/gm, "packages/a test: ");
  const output = prefixed + printedBy("mocha") + printedBy("node-tap") + printedBy("node-tap");
  expect(readTally(output)).toMatchObject({ passed: 8, failed: 4, skipped: 4 });
});

it.each([
  ["===== no tests ran in 0.01s =====", [0, 0, 0]],
  ["Ran 0 tests in 0.000s\n\nOK", [0, 0, 0]],
  ["No tests found, exiting with code 0", [0, 0, 0]],
  ["?   \texample.com/sum\t[no test files]", [0, 0, 0]],
  ["FAIL\texample.com/sum [build failed]", [0, 1, 0]],
  ["  ● Test suite failed to run\nTests:       3 passed, 3 total", [3, 1, 0]],
  ["== 5 passed, 2 xfailed, 3 warnings, 1 error, 7 subtests passed in 61.20s (0:01:01) ==", [5, 1, 2]],
  ["# { total: 9, pass: 6, fail: 1, skip: 2 }", [6, 1, 2]],
  ["7 examples, 1 failure, 2 pending", [4, 1, 2]],
  [
    "[INFO] Tests run: 9, Failures: 1, Errors: 1, Skipped: 3, Time elapsed: 1 s\n[ERROR] Tests run: 9, Failures: 1, Errors: 1, Skipped: 3",
    [4, 2, 3],
  ],
])("counts %j", (output, [passed, failed, skipped]) => {
  expect(readTally(output)).toMatchObject({ passed, failed, skipped });
});

it.each(["", "all good", "added 12 packages in 3s", "ok  \texample.com/sum\t0.1s"])(
  "finds no tally in %j",
  (output) => {
    expect(readTally(output)).toBeUndefined();
  },
);

it("a failure in the middle of a long output is named", () => {
  const output = new TestOutput();
  const noise = "noise\n".repeat(200_000);
  for (const text of ["TAP version 13\n", noise, "not ok 1 - middle\n", noise, "1..1\n# tests 1\n# pass 0\n# fail 1\n"])
    output.add(Buffer.from(text), "stdout");
  expect(output.tally()).toMatchObject({ failed: 1, tests: [{ name: "middle", status: "failed" }] });
});
