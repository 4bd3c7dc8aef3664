import { describe, expect, test } from "vitest";
import { timeOf } from "../../src/apps/triage/parse/record.js";
import { TIME_FORMS } from "../../src/apps/triage/parse/time.js";
import { read, serviceLog, sliceFiles, textOf } from "./samples.js";

const MOMENT = "2026-03-09T14:10:50.000Z";

test.each([
  ...TIME_FORMS.map(({ example }) => `${example} x`),
  "2026-03-09 22:10:50 SGT [7] x",
  "2026/3/9 22:10:50 GMT+8 x",
  "09.03.2026 14:10:50 ERROR the certificate ran out at 2025-11-30 12:00:00",
  "March 9th 2026, 14:10:50 x",
  "2026年3月9日 14:10:50 x",
  "[Mon Mar 09 14:10:50 2026] x",
  'level=info time="2026-03-09T14:10:50Z" x',
  '{"createdAt":1773065450000,"msg":"x"}',
  '{"expiresAt":"2030-01-01T00:00:00Z","time":1773065450,"msg":"x"}',
  '{"instant":{"epochSecond":1773065450,"nanoOfSecond":0},"message":"x"}',
  "1773065450 x",
  "2026-03-09 14\x1b[2m:\x1b[0m10\x1b[2m:\x1b[0m50 x",
])("reads the time in %s", (line) => {
  expect(read(line).timeMs).toBe(Date.parse(MOMENT));
  expect(timeOf(line, { calendar: { nearMs: Date.parse(MOMENT), order: "mdy" }, prefixes: [] })).toBe(
    Date.parse(MOMENT),
  );
});

test.each([
  "ERROR the certificate ran out at 2025-11-30 12:00:00",
  "14:10:50 ERROR notAfter 2025-11-30 12:00:00",
  "ERROR refused, expires=2025-11-30T12:00:00Z",
  '{"level":"error","msg":"refused","expiresAt":"2025-11-30T12:00:00Z"}',
])("takes no time from %s", (line) => {
  expect(read(line).timeMs).toBeUndefined();
});

const logAt = (stamp: string) => ({ log: `${stamp} INFO ready\n${stamp} ERROR lease lost\n` });
const notesOf = ({ notes = [] }: { notes?: string[] }) => notes.join("\n");

describe("a date in numbers", () => {
  test.each([
    ["13/03/26 14:10:50", "2026-03-13"],
    ["03/13/26 14:10:50", "2026-03-13"],
    ["09.03.26 14:10:50", "2026-03-09"],
  ])("%s needs no guess", async (stamp, day) => {
    const slicing = await sliceFiles(logAt(stamp));
    expect([slicing.slices[0].time?.slice(0, 10), slicing.notes]).toEqual([day, []]);
  });

  test("is settled by the other dates of the log", async () => {
    const slicing = await sliceFiles({ log: "08/03/2026 23:59:59 INFO ready\n09/03/2026 14:10:50 ERROR lease lost\n" });
    expect([slicing.slices[0].time, slicing.notes]).toEqual([MOMENT, []]);
  });

  test("is otherwise noted, and read as the period suggests", async () => {
    expect(notesOf(await sliceFiles(logAt("09/03/2026 14:10:50")))).toMatch(/date 09\/03\/2026 .* month first/);
    const slicing = await sliceFiles(logAt("09/03/2026 14:10:50"), { since: "2026-03-09", until: "2026-03-09" });
    expect(slicing.slices[0].time).toBe(MOMENT);
  });

  test("loses no line to a period that is far from both readings", async () => {
    expect(textOf(await sliceFiles(logAt("03/09/2026 14:10:50"), { since: "2026-04-20" }))).toContain("lease lost");
  });
});

describe("a time with no zone", () => {
  const log = logAt("2026-03-09 09:10:50");

  test.each([
    ["America/Bogota", MOMENT],
    ["-05:00", MOMENT],
    ["America/New_York", "2026-03-09T13:10:50.000Z"],
    ["utc", "2026-03-09T09:10:50.000Z"],
  ])("is put in %s", async (timezone, time) => {
    const slicing = await sliceFiles(log, { timezone });
    expect([slicing.slices[0].time, slicing.notes]).toEqual([time, []]);
  });

  test("is kept if it could be in the period, until the zone is named", async () => {
    const since = "2026-03-09T14:00Z";
    const guessed = await sliceFiles(log, { since });
    expect([guessed.slices.length, notesOf(guessed)]).toEqual([1, expect.stringContaining("--timezone")]);
    expect((await sliceFiles(log, { since, timezone: "UTC" })).slices).toEqual([]);
    expect((await sliceFiles(log, { since: "2026-03-09 14:00" })).slices).toEqual([]);
    expect((await sliceFiles(log, { since: "2026-03-11T00:00Z" })).slices).toEqual([]);
  });

  test("is noted where it does not overlap with a log that has one", async () => {
    const zoned = serviceLog(60);
    expect(notesOf(await sliceFiles({ zoned, ...logAt("2026-01-31 10:00:30") }))).toMatch(/In log, .*do not overlap/);
    expect(notesOf(await sliceFiles({ zoned, ...logAt("2026-01-31 09:00:30") }))).toBe("");
  });

  test("is noted, as is one whose zone has several meanings", async () => {
    expect(notesOf(await sliceFiles(logAt("2026-03-09 22:10:50 CST")))).toContain("several time zones are called CST");
    expect((await sliceFiles(logAt("2026-03-09 22:10:50 CST"), { timezone: "Asia/Shanghai" })).slices[0].time).toBe(
      MOMENT,
    );
  });
});

test.each([
  [{ timezone: "Mars/Olympus" }, /not a time zone/],
  [{ timezone: "IST" }, /Several time zones/],
  [{ since: "03/09/2026 14:00" }, /either way round/],
])("refuses %o", (options, message) => {
  expect(() => sliceFiles({}, options)).toThrow(message);
});

test("an all-clear says what each file was read as, how many records it had, and over what time", async () => {
  expect((await sliceFiles({ "a.log": serviceLog(60), "b.csv": "level,message\ninfo,ready\n" })).notes).toEqual([
    "a.log was read as text: 60 records, from 2026-01-31T09:00:01.000Z to 2026-01-31T09:01:00.000Z.",
    "b.csv was read as a table with commas: 1 record, with no dates.",
  ]);
});
