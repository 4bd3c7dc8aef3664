import { describe, expect, test } from "vitest";
import { logSlicer } from "../../src/apps/triage/slicer.js";
import { endLineOf } from "../../src/contract/slice.js";
import { ACCESS_LOGS, EXPORTERS, eventsOf, FAULT, FAULT_SECOND } from "./exporters.js";
import { folderOf, rangesOf, sliceFiles, textOf, timeAt, windowsOf } from "./samples.js";

/** It puts a time that has no year in 2026, and holds every event. */
const since = "2026-01-30";

const CASES = [
  ...Object.entries(EXPORTERS).map(([name, write]) => ({ name, write, fault: FAULT })),
  ...Object.entries(ACCESS_LOGS).map(([name, write]) => ({ name, write, fault: "/labels" })),
];

describe.each(CASES)("$name", ({ write, fault }) => {
  test("gives the fault, its line and its time, and reads the same again", async () => {
    const content = write(eventsOf(true));
    const { slices, inputs } = await sliceFiles({ export: content }, { since });
    expect(slices.map(({ time }) => time)).toEqual([timeAt(FAULT_SECOND)]);
    const [window] = slices[0].windows;
    const index = content.split("\n").findIndex((line) => line.includes(fault)) + 1 - window.start_line;
    expect(window.text.split("\n")[index]).toContain(fault);
    expect(window.source?.[index]).toContain(fault);
    const range = { start_line: window.start_line, end_line: endLineOf(window), records: window.records };
    expect(window).toMatchObject(await logSlicer({ paths: [] }).read(inputs[0], range));
  });

  test("gives no slice when healthy, and says what was read", async () => {
    const { slices, inputs, unread } = await sliceFiles({ export: write(eventsOf(false)) }, { since });
    expect([slices, unread]).toEqual([[], []]);
    expect(inputs).toMatchObject([{ first_time: timeAt(0), last_time: timeAt(59) }]);
    expect(inputs[0].records).toBeGreaterThanOrEqual(60);
    expect(inputs[0].records).toBeLessThanOrEqual(62);
  });
});

const cloudWatch = EXPORTERS["CloudWatch on one line"];

test("each problem on a line of many records gets a window, and is its suspect", async () => {
  const events = eventsOf(true, 3000);
  events[2500] = { ...events[2500], level: "ERROR", message: "the scale is unplugged" };
  const slicing = await sliceFiles({ export: cloudWatch(events) });
  expect(rangesOf(slicing)).toEqual([
    [1, 1],
    [1, 1],
  ]);
  expect(windowsOf(slicing).map(({ suspects }) => suspects)).toEqual([[1], [1]]);
  expect(textOf(slicing)).toMatch(/unplugged/);
  expect(slicing.likely_cause).toMatchObject({ line: 1, text: expect.stringContaining(FAULT) });
  expect(slicing.inputs).toMatchObject([{ lines: 1, records: 3000, format: "an export of CloudWatch records" }]);
  const whole = await logSlicer({ paths: [] }).read(slicing.inputs[0], { start_line: 1, end_line: 9 });
  expect(whole.text).toContain(FAULT);
});

test("an export that was cut off keeps its records, and the piece of the last", async () => {
  const content = cloudWatch(eventsOf(true));
  expect(textOf(await sliceFiles({ export: content.slice(0, -400) }))).toContain(FAULT);
  const torn = '{"events":[{"message":"INFO ready"},{"message":"ERROR the scale is unpl';
  expect(textOf(await sliceFiles({ torn }))).toContain("ERROR the scale");
});

test("plain lines between pretty records are read too", async () => {
  const content = `${EXPORTERS["journalctl -o json-pretty"](eventsOf(false))}panic: the scale is unplugged\n`;
  expect(textOf(await sliceFiles({ export: content }))).toContain("panic: the scale");
});

test("a record with a list among its fields stays one record", async () => {
  const record = { attributes: { status: "error", message: "order refused", items: [{ sku: 1 }, { sku: 2 }] } };
  const slicing = await sliceFiles({ log: `${JSON.stringify(record)}\n`.repeat(3) });
  expect(slicing.inputs).toMatchObject([{ format: "JSON lines", records: 3 }]);
});

test("a small table at the start does not make a table of the log", async () => {
  const log = `NAME   STATUS   TIME\ndb     up       3m\n${"building\n".repeat(9)}E   assert 1 == 2\n`;
  expect(await sliceFiles({ log })).toMatchObject({ inputs: [{ format: "text" }], likely_cause: { line: 12 } });
});

test("a stray quote in a table hides no later row", async () => {
  const content = `time,level,message\n${timeAt(1)},info,"5 inch\n${timeAt(2)},error,${FAULT}\n`;
  expect(textOf(await sliceFiles({ "log.csv": content }))).toContain(`ERROR ${FAULT}`);
});

test("a secret that only its column gives away is not quoted", async () => {
  const content = `time,level,message,password\n${timeAt(2)},error,login refused,Vb7-not-real-2Qx\n`;
  const slicing = await sliceFiles({ "log.csv": content });
  expect(textOf(slicing)).toContain("login refused");
  expect(JSON.stringify(slicing)).not.toContain("Vb7-not-real");
});

test("kubectl's events are read by column", async () => {
  const row = (type: string, message: string) => `3m          ${type}   Sync     pod/depot-0   ${message}\n`;
  const healthy = `LAST SEEN   TYPE      REASON   OBJECT        MESSAGE\n${row("Normal ", "probe failed over").repeat(9)}`;
  expect((await sliceFiles({ healthy })).slices).toEqual([]);
  expect(textOf(await sliceFiles({ events: healthy + row("Warning", FAULT) }))).toContain(`WARNING ${FAULT}`);
});

test("a JUnit report gives each failed test with its message, on one line or on many", async () => {
  const passing = '<testcase classname="Depot" name="rejects a failed scan"/>\n'.repeat(30);
  const failing =
    '<testcase classname="Depot" name="weighs">\n<failure message="&lt;3&gt; is not 4"><![CDATA[at A.b(A.java:1)]]></failure></testcase>\n';
  const report = (cases: string) => `<?xml version="1.0"?>\n<testsuite errors="0">\n${cases}</testsuite>\n`;
  expect((await sliceFiles({ "a.xml": report(passing) })).slices).toEqual([]);
  for (const [content, line] of [
    [report(passing + failing), 34],
    [report(passing + failing).replaceAll("\n", ""), 1],
  ] as const) {
    const { likely_cause } = await sliceFiles({ "a.xml": content });
    expect(likely_cause).toMatchObject({ line, text: expect.stringContaining("Depot.weighs failed: <3> is not 4") });
  }
});

test("a log that was stored with no format is still read a line at a time", async () => {
  const content = EXPORTERS["CloudWatch, pretty"](eventsOf(true));
  const input = { file: "a", path: `${folderOf({ a: content })}/a`, lines: 304, bytes: content.length };
  const window = await logSlicer({ paths: [] }).read(input, { start_line: 2, end_line: 6 });
  expect(window.source).toEqual(content.split("\n").slice(1, 6));
});

test("a field that the journal repeats keeps each of its values", async () => {
  const entry = [
    "__CURSOR=s=1",
    "__REALTIME_TIMESTAMP=1769800000000000",
    "MESSAGE=ERROR: the disk is full",
    "MESSAGE=done",
  ];
  const { slices } = await sliceFiles({ export: `${entry.join("\n")}\n\n` });
  expect(slices[0].windows[0].text).toContain("the disk is full");
});
