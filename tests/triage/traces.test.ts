import { describe, expect, test } from "vitest";
import { serviceLog, sliceFiles, textOf, timeAt } from "./samples.js";

const frames = (count: number) =>
  Array.from({ length: count }, (_, at) => [
    `  File "depot.py", line ${at}, in hop_${at}`,
    `    return hop_${at + 1}(parcel)`,
  ]).flat();
const traceback = (count: number, last: string) => ["Traceback (most recent call last):", ...frames(count), last];
const routine = (count: number) => Array.from({ length: count }, (_, at) => `INFO weighed parcel ${at}`);
const LINES = [
  ...routine(30),
  "ERROR run 4 stopped",
  ...traceback(12, "ScaleUnplugged: no reading from scale 2"),
  ...routine(30),
];

describe("a stack trace stays whole", () => {
  test.each<[string, (line: string, at: number) => string]>([
    ["behind timestamps", (line, at) => `${timeAt(at)} ${line}`],
    ["behind stern's prefix", (line) => `depot-0 app ${line}`],
    ["in the journal", (line, at) => `Jan 31 ${timeAt(at).slice(11, 19)} node-a depot[8]: ${line}`],
    [
      "in the journal's JSON",
      (line, at) =>
        JSON.stringify({ __REALTIME_TIMESTAMP: `${Date.parse(timeAt(at))}000`, PRIORITY: "6", MESSAGE: line }),
    ],
    [
      "in Datadog's records",
      (line, at) => JSON.stringify({ attributes: { status: "info", message: line, timestamp: timeAt(at) } }),
    ],
    [
      "among another service's lines",
      (line, at) => `depot-1  | ${line}\ndb-1     | ${timeAt(at)} LOG: checkpoint ${at}`,
    ],
  ])("%s", async (_, wrap) => {
    const text = textOf(await sliceFiles({ log: LINES.map(wrap).join("\n") }));
    for (const part of ["run 4 stopped", "in hop_0", "ScaleUnplugged: no reading"]) expect(text).toContain(part);
  });

  test("among the records of one line", async () => {
    const events = LINES.map((message, at) => ({ timestamp: Date.parse(timeAt(at)), message }));
    expect(textOf(await sliceFiles({ log: JSON.stringify({ events }) }))).toMatch(
      /run 4 stopped.*ScaleUnplugged: no reading/s,
    );
  });
});

describe("what must be cut keeps its causes", () => {
  const chain = [
    ...traceback(40, "ScaleUnplugged: no reading from scale 2"),
    "",
    "During handling of the above exception, another exception occurred:",
    "",
    ...traceback(40, "KeyError: 'weight'"),
  ];
  const java = [
    "depot.ShippingException: order 4 was not shipped",
    ...Array.from({ length: 60 }, (_, at) => `\tat depot.Stage${at}.run(Stage${at}.java:${at})`),
    "Caused by: depot.scale.ScaleUnpluggedException: no reading from scale 2",
    ...Array.from({ length: 60 }, (_, at) => `\tat depot.Scale${at}.read(Scale${at}.java:${at})`),
  ];

  test.each([
    ["Python's, on many lines", `${timeAt(1)} ERROR stopped\n${chain.join("\n")}`],
    ["Java's, on many lines", `${timeAt(1)} ERROR stopped\n${java.join("\n")}`],
    ["Python's, in one record", JSON.stringify({ level: "error", msg: "stopped", exc_info: chain.join("\n") })],
    ["Java's, in one record", JSON.stringify({ level: "error", msg: "stopped", stack_trace: java.join("\n") })],
    ["a long line's", `ERROR query [${"a.b, ".repeat(200)}] failed: no reading from scale 2 ${"tag=1 ".repeat(200)}`],
  ])("%s", async (_, log) => {
    expect(textOf(await sliceFiles({ log }, { maxLines: 40 }))).toContain("no reading from scale 2");
  });
});

describe("with no word of failure", () => {
  const joined = (first: string, second: string) => first + second.replaceAll("T09:", "T10:");

  test("a long silence in a steady log earns a slice, which says how long it was", async () => {
    const log = joined(serviceLog(60, { 60: "INFO taking the lock on parcels" }), serviceLog(60));
    const { slices } = await sliceFiles({ log });
    expect(slices).toMatchObject([
      { note: expect.stringMatching(/After line 60 .* silent for 59 minutes, until line 61/) },
    ]);
    const newestFirst = log.trimEnd().split("\n").reverse().join("\n");
    expect(textOf(await sliceFiles({ newestFirst }))).toContain("taking the lock");
  });

  test("an orderly stop does not, nor a log that often pauses, nor logs that were joined", async () => {
    const stopped = joined(serviceLog(60, { 60: "INFO shutting down" }), serviceLog(60));
    const hourly = [10, 11, 12, 13].map((hour) => serviceLog(20).replaceAll("T09:", `T${hour}:`)).join("");
    const rotated = joined("", serviceLog(60)) + serviceLog(60);
    expect((await sliceFiles({ stopped, hourly, rotated })).slices).toEqual([]);
  });

  test.each(["INFO switching the ledger to read-only", "md0: one of two mirrors is left"])(
    "the rare line %s does",
    async (line) => {
      expect(textOf(await sliceFiles({ log: serviceLog(100, { 70: line }) }))).toContain(line);
    },
  );

  test("a rare line that is orderly does not", async () => {
    const log = serviceLog(100, { 1: "Depot 4.2", 40: "INFO mailed the daily report", 70: "reloaded the settings" });
    expect((await sliceFiles({ log })).slices).toEqual([]);
  });
});

test.each([
  "FEHLER:  Waage fehlt",
  "ERREUR:  balance absente",
  "ОШИБКА:  нет весов",
  "错误:  没有秤",
  "[エラー] 秤がない",
  "[오류] 저울 없음",
])("the level in %s counts", async (line) => {
  const { slices } = await sliceFiles({ log: serviceLog(9, { 5: line }) });
  expect(slices).toMatchObject([{ facts: { level: "error" } }]);
});
