import { expect, it } from "vitest";
import { readSarif } from "../../src/validator/sarif.js";

const LINES = ["a.py:1", "a.py:2", "src/b c.py:1", "100%.py:1", "a#b.py:1"];

const at = (uri: string, startLine?: number, more = {}) => ({
  physicalLocation: { artifactLocation: { uri, ...more }, region: startLine && { startLine } },
});
const result = (fields = {}) => ({ ruleId: "R1", message: { text: "Bad." }, locations: [at("a.py", 1)], ...fields });

const locate =
  async () =>
  ({ path, line }) =>
    LINES.find((known) => known === `${path}:${line}`);

async function read(results: unknown, { rules = [], ...run } = {}) {
  const log = { version: "2.1.0", runs: [{ tool: { driver: { name: "lint", rules } }, results, ...run }] };
  return (await readSarif(log, locate)).value;
}

it("keeps a result's rule, message, help link and related lines, although it is marked as suppressed", async () => {
  const rules = [{ id: "R1", helpUri: "https://example.com/R1", messageStrings: { m: { text: "{0} is bad." } } }];
  const fields = { ruleId: undefined, ruleIndex: 0, message: { id: "m", arguments: ["x"] } };
  const marked = result({ ...fields, relatedLocations: [at("a.py", 2)], suppressions: [{ kind: "inSource" }] });
  expect(await read([marked, result({ kind: "pass" })], { rules })).toEqual({
    findings: [
      { rule: "R1", severity: "medium", finding: "x is bad.", evidence: ["a.py:1", "a.py:2"], help: rules[0].helpUri },
    ],
    unchecked: [],
  });
});

it("grades by the security score, or else the result's level, or else the rule's", async () => {
  const rules = [
    { id: "scored", properties: { "security-severity": "9.1" } },
    { id: "grave", defaultConfiguration: { level: "error" } },
  ];
  const results = [{ ruleId: "scored", level: "note" }, { ruleId: "grave" }, { ruleId: "grave", level: "note" }, {}];
  const { findings } = await read(results.map(result), { rules });
  expect(findings.map(({ severity }) => severity)).toEqual(["critical", "high", "low", "medium"]);
});

it.each([
  [at("file:///workspace/src/b%20c.py", 1), "src/b c.py:1"],
  [at("file:///slice/a.py", 2), "a.py:2"],
  [at("/workspace/a.py", 2), "a.py:2"],
  [at("./src/b c.py", 1), "src/b c.py:1"],
  [at("b%20c.py", 1, { uriBaseId: "SRC" }), "src/b c.py:1"],
  [at("a.py", 1, { uriBaseId: "%SRCROOT%" }), "a.py:1"],
  [at(undefined, 2, { index: 0 }), "a.py:2"],
  [at("100%.py", 1), "100%.py:1"],
  [at("a#b.py"), "a#b.py:1"],
])("finds %j", async (location, reference) => {
  const run = {
    originalUriBaseIds: { SRC: { uri: "file:///workspace/src/" } },
    artifacts: [{ location: { uri: "a.py" } }],
  };
  expect((await read([result({ locations: [location] })], run)).findings[0].evidence).toEqual([reference]);
});

it("lists each result that the host's copy does not bear out, and keeps the others", async () => {
  const strays = [[at("a.py", 3)], [at("../a.py", 1)], [at("file:///etc/a.py", 1)], []];
  const { findings, unchecked } = await read([
    result(),
    ...strays.map((locations) => result({ locations, level: "error" })),
  ]);
  expect(findings).toHaveLength(1);
  expect(unchecked.map(({ file }) => file)).toEqual(["a.py", "../a.py", "file:///etc/a.py", "."]);
  expect(unchecked[0]).toMatchObject({ severity: "high", reason: expect.stringMatching(/R1 \(high\) at line 3.*Bad/) });
});

it("lists a tool's own failure as able to hide anything, and its warning as harmless", async () => {
  const notes = ["error", "warning", "note"].map((level) => ({ level, message: { text: level } }));
  const { unchecked } = await read([], {
    invocations: [{ executionSuccessful: false, toolExecutionNotifications: notes }],
  });
  expect(unchecked.map(({ severity }) => severity)).toEqual(["critical", "critical", "none"]);
  expect((await read(undefined)).unchecked).toEqual([
    { file: ".", reason: "lint did not finish", severity: "critical" },
  ]);
});

it.each([{}, [], { runs: [] }, { findings: [] }])("refuses %j, which must not pass for a clean run", async (value) => {
  expect((await readSarif(value, locate)).problem).toMatch(/not SARIF/);
});
