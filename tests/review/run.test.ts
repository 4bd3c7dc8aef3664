import { describe, expect, test } from "vitest";
import { blame } from "../../src/apps/review/run/blame.js";
import { compare } from "../../src/apps/review/run/compare.js";
import { INSTALL } from "../../src/jobs/definition.js";
import { toolsFor } from "../../src/mcp/tools.js";
import { OVERFLOW } from "../../src/watch/findings.js";

const install = (name: string) => [{ package: name, script: "node install.js", installing: true }];
const act = (rule: string, deed: string, name?: string, severity = "medium") =>
  ({
    rule,
    deed,
    severity,
    finding: `x ${deed}.`,
    identity: "",
    seen_by: "trace",
    origins: name && install(name),
  }) as never;
const acting = (...acts) => ({ acts });
const deeds = (base, head) => compare(base, head).differences.map(({ severity, deed }) => `${severity}: ${deed}`);

describe("acts", () => {
  const KEY = "read the decoy ~/.ssh/id_rsa";

  test.each([
    ["system-write", "wrote /opt/tool-1.2.3/tmpab_cd", "tried to write /opt/tool-1.10.0/tmpzzyyx"],
    ["system-write", "wrote /var/log/2026-01-02T03:04:05.log", "wrote /var/log/2026-11-12T13:14:15.log"],
    [
      "download-run",
      "ran /tmp/a1/get, which had just been downloaded",
      "ran /tmp/zz/get, which had just been downloaded",
    ],
    ["network-tried", "tried to connect to example.com:4001", "tried to connect to example.com:4002"],
    ["network-tried", "tried to connect to example.com:443", "looked up the name example.com"],
  ])("%s is no difference in names, ports, times or versions", (rule, before, after) => {
    expect(deeds(acting(act(rule, before, "a")), acting(act(rule, after, "a")))).toEqual([]);
    expect(deeds(acting(), acting(act(rule, after, "a")))).toEqual([`high: ${after}`]);
  });

  test("another address is a new host", () => {
    const [before, after] = ["192.0.2.1", "192.0.2.2"].map((host) =>
      act("network-tried", `tried to connect to ${host}:80`),
    );
    expect(deeds(acting(before), acting(before, after))).toEqual(["high: tried to connect to 192.0.2.2:80"]);
  });

  test("one package's habit is no cover for another", () => {
    const [old, fresh] = ["a", "b"].map((name) => act("decoy-read", KEY, name, "high"));
    expect(compare(acting(old), acting(old, fresh)).differences).toMatchObject([{ origins: install("b") }]);
  });

  test("a base that was cut short is a gap, and makes nothing graver", () => {
    const head = acting(act("decoy-read", KEY, "a", "high"), act("home-write", "wrote ~/.tool", "a", "low"));
    const base = { acts: [], failure: "it ran out of time" };
    expect(deeds(base, head)).toEqual([`high: ${KEY}`, "low: wrote ~/.tool"]);
    expect(compare(base, head).gaps).toEqual(["The base could not be installed and tested: it ran out of time"]);
  });

  test.each([act("trace-incomplete", "may have done more"), act("home-write", OVERFLOW)])(
    "what was not seen is a gap even if both sides have it",
    (unseen) => expect(compare(acting(unseen), acting(unseen))).toMatchObject({ differences: [], gaps: { length: 2 } }),
  );
});

describe("tests", () => {
  const tested = (exitCode: number, failed?: string[] | number, passed = 1) => {
    const tests = Array.isArray(failed) ? failed.map((name) => ({ name, status: "failed" })) : [];
    const tally = { passed, failed: Array.isArray(failed) ? failed.length : failed, tests };
    return { acts: [], tests: { exitCode, tally: failed === undefined ? undefined : tally } };
  };

  test.each([
    [tested(1, ["old"]), tested(1, ["old", "new"]), ['high: The test "new" now fails'], 0],
    [tested(1, ["old"]), tested(1, ["new"]), ['high: The test "new" now fails'], 0],
    [tested(1, ["old"]), tested(1, ["old"]), [], 0],
    [tested(0), tested(2), ["high: The tests now fail, with exit code 2"], 0],
    [tested(1, 1), tested(1, 3), ["high: 3 tests now fail, against 1 at the base"], 0],
    [tested(1), tested(0), [], 0],
    [tested(1), tested(1), [], 1],
    [tested(1, ["old"]), tested(1), [], 1],
    [tested(1, ["old"], 40), tested(1, ["old"], 2), [], 1],
    [tested(0, 0, 40), tested(0, 0, 39), [], 0],
    [tested(0, 0, 40), tested(0, 0, 0), [], 1],
    [tested(0, 0, 40), tested(0), [], 1],
    [tested(127), tested(0), [], 1],
    [tested(0), acting(), [], 1],
    [acting(), acting(), [], 0],
  ])("case %#", (base, head, expected, gaps) => {
    expect(deeds(base, head)).toEqual(expected);
    expect(compare(base, head).gaps).toHaveLength(gaps);
  });
});

describe("the line to blame", () => {
  const changed = (file: string, text: string) => {
    const lines = text.split("\n");
    return {
      file,
      lines: lines.map((line) => line.slice(1)),
      changed: lines.flatMap((line, at) => (line[0] === "+" ? at + 1 : [])),
    };
  };
  const files = [
    changed("README.md", "+left-pad is new"),
    changed(
      "package-lock.json",
      '     "node_modules/deep": {\n+      "version": "2.0.0",\n     },\n+    "left-pad": "2",',
    ),
    changed("package.json", '+  "version": "3.0.0",\n+  "left-pad-cli": "2",\n+  "left-pad": "2",'),
    changed("uv.lock", ' [[package]]\n name = "zope.event"\n+version = "5"'),
    changed("yarn.lock", ' "@a/b@^1":\n+  version "1.1.0"'),
    changed("requirements.txt", "+Other==1\n+Tiny_Colors[cli]==2"),
    changed("setup.js", " one\n+two"),
  ];

  test.each([
    [{ origins: install("left-pad") }, "package.json:3"],
    [{ origins: install("deep") }, "package-lock.json:2"],
    [{ origins: install("zope-event") }, "uv.lock:3"],
    [{ origins: install("@a/b") }, "yarn.lock:2"],
    [{ origins: [{ package: "os" }, { package: "tiny-colors" }] }, "requirements.txt:2"],
    [{ origins: install("unlisted") }, "package.json:2"],
    [{ script: "setup.js" }, "setup.js:2"],
  ])("for %j is %s", (difference, expected) => {
    const { line } = blame(difference as never, files);
    expect(`${line.file}:${line.line}`).toBe(expected);
  });
});

test("over MCP, only the operator can let a review install", () => {
  const roots = { first: "/a", all: ["/a"] } as never;
  const installs = (operator, input) =>
    INSTALL in
    toolsFor(roots, [], operator)
      .find(({ name }) => name === "review")
      .job(input);
  expect(() => installs({}, { diff: "main", run: true })).toThrow("may not install");
  expect(installs({ install: true }, { diff: "main", run: true })).toBe(true);
  expect(installs({ install: true }, { diff: "main" })).toBe(false);
  expect(installs({ review: { run: true } }, { diff: "main" })).toBe(true);
  expect(installs({ review: { run: true } }, { paths: ["a.js"] })).toBe(false);
});
