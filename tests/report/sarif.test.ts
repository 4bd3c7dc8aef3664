import { expect, test } from "vitest";
import { sarifReport } from "../../src/report/sarif.js";
import { HOSTILE, sampleRun } from "./sample.js";
import { sarifErrors } from "./sarif-schema.js";

const logOf = (...args) => JSON.parse(sarifReport(sampleRun(...args)));
const placeOf = (result) => result.locations[0].physicalLocation;

test.each(["plain", ...HOSTILE])("is valid with %j in every field", (text) => {
  expect(sarifErrors(logOf(text))).toEqual([]);
});

test("the schema refuses an unknown level, and a name that is not encoded", () => {
  const log = logOf();
  log.runs[0].results[0].level = "fatal";
  placeOf(log.runs[0].results[0]).artifactLocation.uri = "a b.js";
  expect(sarifErrors(log)).toEqual([expect.stringContaining("/level"), expect.stringContaining("/uri")]);
});

test("gives each finding its rule, place and fingerprint", () => {
  const { results, tool } = logOf().runs[0];
  expect(results[0]).toMatchObject({
    ruleId: "injection",
    level: "error",
    message: { text: "plain" },
  });
  expect(results[0].partialFingerprints).toEqual({ "porthole/v1": "0123456789abcdef" });
  expect(placeOf(results[0]).region).toEqual({ startLine: 12, endLine: 12, snippet: { text: "cited plain" } });
  expect(placeOf(results[1]).region).toEqual({ startLine: 60, endLine: 69 });
  for (const { ruleId, ruleIndex } of results) expect(tool.driver.rules[ruleIndex].id).toBe(ruleId);
});

test("opens no alert for a suppressed finding, which does not raise its rule's grade", () => {
  const { results, tool } = logOf().runs[0];
  expect(sampleRun().findings.map(({ suppressed }) => suppressed)).toEqual([true, undefined, undefined]);
  expect(results.map(({ properties }) => properties.severity)).toEqual(["high", "low"]);
  expect(tool.driver.rules.map(({ properties }) => properties["security-severity"])).toEqual(["8.0", "2.0"]);
  expect(JSON.stringify(logOf().runs[0].invocations)).toContain(`Suppressed ${sampleRun().findings[0].fingerprint}`);
});

test("lets no incomplete run close an alert, even if it has findings", () => {
  const [{ invocations, properties }] = logOf().runs;
  expect([properties.status, invocations[0].executionSuccessful]).toEqual(["incomplete", false]);
  expect(invocations[0].toolExecutionNotifications[0]).toMatchObject({ level: "error" });
});

test.each([
  ["src/a b#?%é.js", "src/a%20b%23%3F%25%C3%A9.js"],
  ["javascript:alert(1)", "javascript%3Aalert(1)"],
  ["/var/log/a b.log", "file:///var/log/a%20b.log"],
])("encodes the name %s", (file, uri) => {
  const findings = [{ ...sampleRun().findings[1], citations: [{ file, line: 1, text: "" }] }];
  expect(placeOf(logOf("plain", { findings }).runs[0].results[0]).artifactLocation.uri).toBe(uri);
});

test("does not pass an incomplete run for a clean one", () => {
  const [invocation] = logOf("plain", { findings: [] }).runs[0].invocations;
  expect(invocation.executionSuccessful).toBe(false);
  expect(invocation.toolExecutionNotifications.map(({ level, message }) => `${level}: ${message.text}`)).toEqual([
    "error: The run is incomplete, so findings may be missing.",
    "error: s2.injection has no accepted result: plain",
    "error: Not read: plain: plain",
    "note: Not read: logo.png: a binary file",
    "warning: plain",
    "note: plain",
  ]);
  expect(logOf("plain", { status: "complete" }).runs[0].invocations[0].executionSuccessful).toBe(true);
});

test("leaves no link, mention, tag or placeholder in a message", () => {
  const live = /(?<!\\)(?:\\\\)*\[|\]\(|:\/\/|www\.|@\w|#\d|<\w|(?<!\{)\{0\}/;
  for (const text of HOSTILE.slice(0, 5)) {
    const { results, invocations } = logOf(text).runs[0];
    expect(text).toMatch(live);
    for (const { message } of [...results, ...invocations[0].toolExecutionNotifications]) {
      expect(message.text).not.toMatch(live);
    }
  }
});
