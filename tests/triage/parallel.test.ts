import { statSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { visitRecords } from "../../src/apps/triage/read/read.js";
import { fileSource } from "../../src/apps/triage/read/source.js";
import { startLog } from "../../src/apps/triage/score/log.js";
import { halve } from "../../src/apps/triage/score/parallel.js";
import { type Scan, scan } from "../../src/apps/triage/score/scan.js";
import { folderOf, serviceLog } from "./samples.js";

const outline = ({ logs, problems, unread }: Scan) => ({
  unread,
  logs: logs.map(({ lines, marks, span }) => ({ lines, marks, span })),
  problems: problems
    .all()
    .map(({ template, count, first, last }) => [
      template,
      count,
      first.log.source.file,
      first.line,
      last.log.source.file,
      last.line,
    ]),
});

test("a scan in two halves finds what a scan in one does", async () => {
  const files = {
    "api.log":
      serviceLog(900, { 5: "ERROR lease lost", 700: "ERROR lease lost", 800: "FATAL out of memory" }) +
      "BUILD FAILED\n",
    "api.log.1.gz": gzipSync(serviceLog(50, { 2: "ERROR lease lost" })),
    "db.log": serviceLog(100, { 9: "ERROR disk is full" }),
  };
  const folder = folderOf(files);
  const sources = Object.keys(files).map((name) =>
    fileSource(name, join(folder, name), statSync(join(folder, name)).size, 0),
  );
  const [, second] = await halve(await Promise.all(sources.map((source) => startLog(source, {}))), 0);
  expect(second.map(({ log, from }) => [log.source.file, from !== undefined])).toEqual([
    ["api.log", true],
    ["api.log.1.gz", false],
    ["db.log", false],
  ]);

  const halves = await scan(sources, { everyLine: false, parallelFromBytes: 0 });
  expect(outline(halves)).toEqual(outline(await scan(sources, { everyLine: false })));
  const seen: string[] = [];
  await visitRecords(halves.logs[0], [{ start_line: 800, end_line: 800 }], (_, { text }) => seen.push(text));
  expect(seen).toEqual([expect.stringContaining("FATAL out of memory")]);
});
