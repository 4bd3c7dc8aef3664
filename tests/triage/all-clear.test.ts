// No input that holds a failure gives "Nothing found" and a complete run.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { piecesOf } from "../../src/apps/triage/read/pieces.js";
import { logSlicer } from "../../src/apps/triage/slicer.js";
import { endLineOf } from "../../src/contract/slice.js";
import { ACCESS_LOGS, EXPORTERS, eventsOf } from "./exporters.js";
import { folderOf, serviceLog, sliceFiles, textOf, timeAt } from "./samples.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 4);

const FULL_DISK = `${timeAt(30)} ERROR could not write: No space left on device`;
const FAILURES = [
  FULL_DISK,
  'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space',
  "Segmentation fault (core dumped)",
  "make: *** [Makefile:9: deploy] Error 1",
  "panic: runtime error: index out of range [3] with length 3, in <main>",
];

const testCase = (inside = "") => `<testcase classname="Depot" name="weighs">${inside}</testcase>\n`;
const report = (cases: string, tally = 'failures="0"') =>
  `<?xml version="1.0"?>\n<testsuite name="depot" ${tally}>\n${cases}</testsuite>\n`;

const HEALTHY: Record<string, string> = {
  ...Object.fromEntries(
    Object.entries({ ...EXPORTERS, ...ACCESS_LOGS }).map(([name, write]) => [name, write(eventsOf(false))]),
  ),
  JUnit: report(testCase().repeat(5) + testCase("\n<system-out><![CDATA[\nready\n]]></system-out>\n").repeat(5)),
};

const isAllClear = ({ slices, unread }) => slices.length === 0 && !unread.some(({ required }) => required);

test.each(Object.entries(HEALTHY))(
  "a failure on a line of its own, anywhere in %s, gives a slice",
  async (name, healthy) => {
    const lines = healthy.trimEnd().split("\n");
    const place = fc.oneof(fc.constant(lines.length), fc.integer({ min: 1, max: lines.length }));
    const isFound = async (at: number, failure: string) => {
      const { slices } = await sliceFiles({ log: `${lines.toSpliced(at, 0, failure).join("\n")}\n` });
      expect(slices).not.toEqual([]);
    };
    await fc.assert(fc.asyncProperty(place, fc.constantFrom(...FAILURES), isFound), {
      seed: name.length,
      numRuns: RUNS,
    });
  },
);

const HOLDERS: Record<string, (lines: string[]) => string> = {
  "a line of text": (lines) => `${lines.join(" ")}\n`,
  "a JSON line": (lines) => `${JSON.stringify({ level: "info", msg: "done", output: lines.join("\n") })}\n`,
  "a job in JSON": (lines) => `${JSON.stringify({ id: 7, log: lines.join("\n") }, null, 1)}\n`,
  "a record of a list": (lines) => JSON.stringify([{ message: "ready" }, { message: lines.join("\n") }]),
  "a field beside an export's list": (lines) =>
    JSON.stringify({ events: [{ message: "ready" }], tail: lines.join("\n") }),
  "a cell": (lines) =>
    `time,level,message\n${timeAt(1)},info,ready\n${timeAt(2)},info,${lines.join(" ").replaceAll('"', "")}\n`,
  "a test's output": (lines) => report(testCase(`<system-out><![CDATA[${lines.join("\n")}]]></system-out>`)),
  "an event in XML": (lines) =>
    `<record><level>INFO</level><message><![CDATA[${lines.join("\n")}]]></message></record>\n`,
};

test.each(Object.entries(HOLDERS))("a failure anywhere in %s of any length is shown", async (_, hold) => {
  const count = fc.constantFrom(3, 40, 300, 3000);
  const isShown = async (count: number, share: number, failure: string) => {
    const lines = serviceLog(count).trimEnd().split("\n");
    const slicing = await sliceFiles({ log: hold(lines.toSpliced(Math.round((count * share) / 100), 0, failure)) });
    expect(textOf(slicing)).toContain(failure.slice(-15));
  };
  const property = fc.asyncProperty(count, fc.nat(100), fc.constantFrom(...FAILURES.slice(0, 3)), isShown);
  await fc.assert(property, { seed: 23, numRuns: RUNS });
  expect(await sliceFiles({ log: hold(serviceLog(3000).trimEnd().split("\n")) })).toSatisfy(isAllClear);
});

test("a report or an export that is cut short anywhere is incomplete", async () => {
  for (const whole of [HEALTHY.JUnit, HEALTHY["CloudWatch, pretty"], HEALTHY["CloudWatch on one line"]]) {
    const isIncomplete = async (end: number, ending: string) => {
      const { unread } = await sliceFiles({ log: whole.slice(0, end) + ending });
      expect(unread, whole.slice(end - 30, end)).toContainEqual(
        expect.objectContaining({ required: true, reason: expect.stringContaining("cut short") }),
      );
    };
    const end = fc.integer({ min: 40, max: whole.trimEnd().length - 1 });
    await fc.assert(fc.asyncProperty(end, fc.constantFrom("", "\n"), isIncomplete), { seed: 23, numRuns: 3 * RUNS });
    expect(await sliceFiles({ log: whole })).toSatisfy(isAllClear);
  }
});

describe("a long line", () => {
  const long = `${"ok ".repeat(100_000)}Segmentation fault ${"ok ".repeat(100_000)}`;

  test("keeps the numbers of the lines, and reads the same again", async () => {
    const cwd = folderOf({ log: `first\n${long}\n${"fine\n".repeat(200)}ERROR the scale is unplugged\n` });
    const { slices, inputs, likely_cause } = await logSlicer({ paths: ["."], cwd }).slice({});
    expect(likely_cause).toMatchObject({ line: 2, text: expect.stringContaining("Segmentation fault") });
    expect(inputs[0].lines).toBe(203);
    expect(slices.map(({ windows }) => windows[0].suspects[0])).toEqual([2, 203]);
    for (const [window] of slices.map(({ windows }) => windows)) {
      const range = { start_line: window.start_line, end_line: endLineOf(window), records: window.records };
      expect(window).toMatchObject(await logSlicer({ paths: [] }).read(inputs[0], range));
    }
  });

  test("of JSON keeps a level that is a number", async () => {
    const record = JSON.stringify({ level: 50, msg: "no luck", body: "fine ".repeat(100_000) });
    expect((await sliceFiles({ log: `{"level":30,"msg":"up"}\n${record}\n` })).likely_cause).toMatchObject({ line: 2 });
  });

  test("is parted in the same way however it arrives, and no secret from its name", () => {
    const text = `${"user: ann password: hunter2, ".repeat(900)}\\n${"é".repeat(9000)}`;
    const { pieces } = piecesOf(text);
    expect(pieces.filter((piece) => piece.startsWith("hunter"))).toEqual([]);
    const inTwo = (at: number) => {
      const first = piecesOf(text.slice(0, at), false);
      expect([...first.pieces, ...piecesOf(first.rest + text.slice(at)).pieces]).toEqual(pieces);
    };
    fc.assert(fc.property(fc.nat(text.length), inTwo), { seed: 23 });
  });
});

test.each([
  ["objects", `${'{"a":'.repeat(10_000)}{"level":"error","msg":"disk full"}${"}".repeat(10_000)}`],
  ["a record", `{"msg":"hello","a":${'{"a":'.repeat(10_000)}"FATAL disk full"${"}".repeat(10_001)}`],
  ["lists", `{"rows":[${"[".repeat(200_000)}"FATAL disk full"${"]".repeat(200_001)}}`],
  ["elements", report(testCase(`${"<a>".repeat(9000)}FATAL disk full${"</a>".repeat(9000)}`))],
])("a failure under thousands of %s is shown", async (_, log) => {
  expect(textOf(await sliceFiles({ log }))).toContain("disk full");
});

describe("a JUnit report", () => {
  const failing = (text: string) => testCase(`<failure message="3 is not 4">${text}</failure>`);

  test.each([
    ["counts failures and lists none", report(testCase(), 'failures="3"'), "counts failed tests"],
    ["has a very long failure", report(failing("abc def\n".repeat(50_000))), "Depot.weighs failed: 3 is not 4"],
    ["has a very long message", report(testCase(`<error message="${"a ".repeat(90_000)}"/>`)), "failed"],
    ["follows other lines", `$ cat report.xml\n${report(testCase('<error message="no scale"/>'))}`, "no scale"],
    ["is followed by a crash", `${report(testCase())}${FULL_DISK}\n`, "No space left"],
  ])("that %s has a cause", async (_, log, cause) => {
    expect((await sliceFiles({ log })).likely_cause?.text).toContain(cause);
  });

  test("does not blame what a passing test printed", async () => {
    const noisy = testCase("\n<system-out>ERROR refused a bad token</system-out>\n");
    expect((await sliceFiles({ log: report(noisy) })).likely_cause).toBeNull();
    expect((await sliceFiles({ log: report(noisy + failing("")) })).likely_cause?.text).toContain("3 is not 4");
  });

  test("that an earlier release recorded is read again without its tests' output", async () => {
    const { inputs } = await sliceFiles({ log: report(testCase("\n<system-out>ready</system-out>\n")) });
    const textWith = async (reader?: number) =>
      (await logSlicer({ paths: [] }).read({ ...inputs[0], reader }, { start_line: 3, end_line: 4 })).text;
    expect([await textWith(), await textWith(2)]).toEqual(["PASSED Depot.weighs\n\n", "PASSED Depot.weighs\nready\n"]);
  });
});

describe("the state of a container", () => {
  const pod = (status: object) => ({
    kind: "Pod",
    metadata: { name: "depot-0", creationTimestamp: timeAt(0) },
    spec: {
      containers: [
        { name: "depot", livenessProbe: { failureThreshold: 3 }, env: Array(30).fill({ name: "A", value: "b" }) },
      ],
      tolerations: [{ key: "node.kubernetes.io/unreachable" }],
    },
    status: { containerStatuses: [status] },
  });
  const forms = (status: object) =>
    [pod(status), { items: [pod({}), pod(status)] }, [{ Id: "4f1c", State: status }]].flatMap((value) => [
      JSON.stringify(value),
      JSON.stringify(value, null, 4),
    ]);

  test.each([
    [
      {
        state: { waiting: { reason: "CrashLoopBackOff" } },
        lastState: { terminated: { exitCode: 137, reason: "OOMKilled" } },
      },
      "OOMKilled",
    ],
    [{ state: { terminated: { exitCode: 2 } } }, "exitCode"],
    [{ state: { waiting: { reason: "CreateContainerConfigError" } } }, "ConfigError"],
    [{ reason: "Evicted" }, "Evicted"],
    [{ OOMKilled: true }, "OOMKilled"],
  ])("%j is the cause, in each form", async (status, cause) => {
    for (const log of forms(status)) expect((await sliceFiles({ log })).likely_cause?.text).toContain(cause);
  });

  test("is no cause while it is healthy", async () => {
    for (const log of forms({ OOMKilled: false, ExitCode: 0, Error: "", state: { running: {} } }))
      expect(await sliceFiles({ log })).toSatisfy(isAllClear);
  });
});
