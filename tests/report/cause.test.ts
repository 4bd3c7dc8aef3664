import { expect, it } from "vitest";
import { annotations } from "../../src/report/annotations.js";
import { htmlReport } from "../../src/report/html/page.js";
import { markdownReport } from "../../src/report/markdown.js";
import { sarifReport } from "../../src/report/sarif.js";
import { styleFor } from "../../src/report/style.js";
import { terminalReport } from "../../src/report/terminal.js";
import { recordOf, sampleRun } from "./sample.js";

const at = (seconds: string) => `2026-03-09T02:14:${seconds}Z`;
const finding = (file: string, seconds: string) => ({
  ...{ fingerprint: file, rule: "triage", severity: "critical" as const, finding: `trouble in ${file}` },
  ...{ citations: [{ file, line: 9, text: `${file} line` }], slice_id: "s1", workers: ["triage"], time: at(seconds) },
});
const run = sampleRun("plain", {
  job: "triage",
  fail_on: null,
  summary: "The summary",
  findings: [finding("web", "13.000"), finding("cron", "00.000"), finding("api", "01.012"), finding("db", "01.000")],
  cause: {
    ...{ file: "db", line: 9, text: "disk full", chosen_by: "host", time: at("01.000"), explained_by: "db" },
    context: [
      { line: 8, text: "export starts" },
      { line: 9, text: "disk full" },
      { line: 10, text: "retrying" },
    ],
  },
});

it("starts the terminal's report from the cause among its lines, and tells what followed by time", () => {
  const report = terminalReport(run, "/runs/1", styleFor({}, {}));
  expect(report.slice(0, report.indexOf("\n\nResults"))).toBe(`Likely cause
  db:9
     8  export starts
  >  9  disk full
    10  retrying

Summary
  The summary

What followed
  +12 ms  trouble in api (s1)
    api:9  api line
  +12.0 s  trouble in web (s1)
    web:9  web line

Findings
  CRITICAL trouble in db (s1)
    db:9  db line

  CRITICAL trouble in cron (s1)
    cron:9  cron line`);
});

it("gives the cause before anything else in the other reports", () => {
  expect(markdownReport(run)).toMatch(
    /### Likely cause.*> {2}9 {2}disk full.*The summary.*### What followed.*api.*web/s,
  );
  expect(htmlReport(run, recordOf(run))).toMatch(/export starts.*<mark>disk full<\/mark>.*The summary/s);
  expect(annotations(run)).toMatch(/^::notice title=porthole::Likely cause: db:9 {2}disk full\n/);
  expect(JSON.parse(sarifReport(run)).runs[0].properties.cause).toEqual(run.cause);
});

it("heads the page with the cause and no count of severities, unless the run is unfinished", () => {
  const page = (status: "complete" | "incomplete") => htmlReport({ ...run, status }, recordOf(run));
  expect(page("complete")).toContain("<h1>Likely cause: db:9</h1>");
  expect(page("complete")).not.toContain("4 critical");
  expect(page("incomplete")).toMatch(/<h1>Incomplete: .*4 critical/s);
});
