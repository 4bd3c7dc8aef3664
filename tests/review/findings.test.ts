// Which findings a change introduced, and what a fingerprint accepts. A pattern stands in for the analyser.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { fingerprintOf } from "../../src/contract/fingerprint.js";
import { reviewJob } from "../../src/index.js";
import { consolidate } from "../../src/lead/consolidate.js";
import { sliceInputs } from "../../src/lead/slices.js";
import { compileJob } from "../../src/library/compile.js";
import { repository } from "./changes/repository.js";

/** A file that is null after the change is deleted. */
function change(before, after) {
  const { root, commit } = repository(before);
  for (const [file, text] of Object.entries(after)) if (text === null) rmSync(join(root, file));
  commit(Object.fromEntries(Object.entries(after).filter(([, text]) => text !== null)));
  return (options = {}) => reviewIn(root, options);
}

const review = (before, after, options) => change(before, after)(options);

async function reviewIn(root, { suppress = [], sourceLine, ...options }) {
  const job = await compileJob(
    reviewJob({ directory: root, diff: "main", analysers: ["semgrep"], modelFindings: "off", ...options }),
  );
  const slicing = await sliceInputs(job, {});
  const results = slicing.slices.map(async ({ tree }, index) => {
    const { entries } = await job.slicer.tree(tree);
    const lines = entries.flatMap(({ path: file, source = "" }) =>
      `${source}`.split("\n").map((text, at) => ({ file, line: at + 1, text })),
    );
    const flaws = lines.filter(({ text }) => /exec\(|shell=True|\| sh/.test(text));
    const citations = [...flaws, ...lines.filter(({ line }) => line === sourceLine)];
    const said = { rule: "shell", severity: "high", finding: "A shell." };
    const findings = flaws.map(({ file, line }) => ({
      ...said,
      evidence: [line, sourceLine].filter(Boolean).map((at) => `${file}:${at}`),
    }));
    return { slice_id: `s${index + 1}`, worker: "semgrep", command: {}, result: { findings }, citations, children: [] };
  });
  const { findings } = await consolidate(job, slicing, await Promise.all(results), suppress);
  const open = findings.filter(({ suppressed }) => !suppressed);
  return { findings, places: open.map(({ citations: [{ file, line }] }) => `${file}:${line}`) };
}

const route = (path, body = 'exec("ls " + req.query.d);') => `app.get("${path}", (req, res) => {\n  ${body}\n});\n`;
const view = (name, command = '"ping " + host') =>
  `def ${name}(host):\n    cmd = ${command}\n    return call(cmd, shell=True)\n`;
const filler = Array.from({ length: 20 }, (_, n) => `def step${n}():\n    return ${n}\n`).join("");
const key = `"${["ghp", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"].join("_")}"`;

describe("a flaw is not new", () => {
  it.each([
    [
      "under a new layout",
      { "a.js": route("/a") },
      {
        "a.js":
          "app.get(\n  '/a',\n  (req, res) => {\n    exec(\n      'ls ' +\n        req.query.d,\n    )\n  },\n)\n",
      },
    ],
    [
      "spread over lines",
      { "a.js": 'function f(d) { exec("ls " + d); }\n' },
      { "a.js": 'function f(d) {\n  exec("ls " + d);\n}\n' },
    ],
    [
      "with new names",
      { "a.py": view("ping") },
      { "a.py": view("probe").replaceAll("cmd", "line").replaceAll("host", "to") },
    ],
    [
      "with a new name in its string",
      { "a.py": view("ping", 'f"ping {host}"') },
      { "a.py": view("ping", "f'ping {host}'").replaceAll("host", "to") },
    ],
    [
      "with a comment, and CRLF",
      { "a.py": view("ping") },
      { "a.py": view("ping").replace("True)", "True)  # it's old").replaceAll("\n", "\r\n") },
    ],
    ["in another file", { "a.py": view("ping") + filler }, { "a.py": filler, "b.py": view("ping") }],
    ["out of a deleted file", { "a.py": view("ping") + filler }, { "a.py": null, "b.py": view("ping") }],
    ["in a renamed file", { "a.js": route("/a") }, { "a.js": null, "lib/a.ts": route("/a") }],
    ["after an edit above it", { "a.py": view("ping") }, { "a.py": view("ping", '"ping -c1 " + host') }],
    ["at a new address", { "a.js": route("/a") }, { "a.js": route("/v2/a") }],
    ["indented in a script", { "a.sh": "curl a.test | sh\n" }, { "a.sh": "if x; then\n  curl a.test | sh\nfi\n" }],
    [
      "as a secret under a new name",
      { "a.py": `token = ${key}\n` },
      { "a.py": `TOKEN = ${key.replaceAll('"', "'")}\n` },
    ],
  ])("%s", async (_, before, after) => {
    const reviewChange = change(before, after);
    expect((await reviewChange()).places).toEqual([]);
    expect((await reviewChange({ diff: undefined })).places).toHaveLength(1);
  });
});

describe("a flaw that comes from an argument is not new", () => {
  const python = (header) => ({ "a.py": `def ping(${header}):\n    call(host, shell=True)\n` });
  const script = (header) => ({ "a.ts": `function ping(${header}) {\n  exec(host);\n}\n` });
  it.each([
    ["with a new type", python("host: str, quiet=False"), python("host: str | bytes, quiet=False")],
    ["with a new parameter", python("host"), python("\n    host,\n    quiet: bool = False,\n")],
    ["with a new type, in TypeScript", script("host: string, n = 1"), script("host: string | URL, n = 1")],
  ])("%s", async (_, before, after) => {
    const reviewChange = change(before, after);
    expect((await reviewChange({ sourceLine: 1 })).places).toEqual([]);
    expect((await reviewChange({ sourceLine: 1, diff: undefined })).places).toHaveLength(1);
  });
});

describe("a flaw is new", () => {
  const two = (first, second) => ({ "a.js": `function f(a, b) {\n  ${first};\n  log();\n  ${second};\n}\n` });
  it.each([
    [
      "though another was mended",
      { "a.py": view("ping") },
      { "a.py": `def ping(host):\n    pass\n${view("pack", '"tar " + host')}` },
      "a.py:5",
    ],
    ["though its twin was mended", { "a.js": route("/a") }, { "a.js": route("/a", "ok();") + route("/b") }, "a.js:5"],
    ["though another was deleted", { "a.py": view("ping") }, { "a.py": view("pack", '"tar " + host') }, "a.py:3"],
    ["with another value", two("exec(a)", "ok(b)"), two("ok(a)", "exec(b)"), "a.js:4"],
    ["as a copy above the old one", { "a.js": route("/a") }, { "a.js": route("/b") + route("/a") }, "a.js:2"],
    [
      "as a copy in another file",
      { "a.py": view("ping") },
      { "a.py": `import os\n${view("ping")}`, "b.py": view("ping") },
      "b.py:3",
    ],
    [
      "when its file leaves the tests",
      { "tests/a.py": view("ping") },
      { "tests/a.py": null, "a.py": view("ping") },
      "a.py:3",
    ],
    [
      "when it leaves an example",
      { "examples/a.py": view("ping") + filler },
      { "examples/a.py": filler, "a.py": view("ping") },
      "a.py:3",
    ],
    ["from another address", { "a.sh": "curl a.test | sh\n" }, { "a.sh": "curl b.test | sh\n" }, "a.sh:1"],
  ])("%s", async (_, before, after, place) => {
    expect((await review(before, after)).places).toEqual([place]);
  });

  it("when it leaves what was excluded", async () => {
    const options = { exclude: ["vendor/"] };
    const [before, after] = [{ "vendor/a.py": view("ping") }, { "vendor/a.py": null, "a.py": view("ping") }];
    expect((await review({}, before, options)).places).toEqual([]);
    expect((await review(before, after, options)).places).toEqual(["a.py:3"]);
    expect((await review(before, after, { ...options, excludeRules: ["sh*"] })).places).toEqual([]);
  });
});

describe("an accepted finding", () => {
  const byText = [fingerprintOf("shell", "a.js", 'exec("ls " + req.query.d);')];
  const fingerprintsIn = async (files) => (await review({}, files)).findings.map(({ fingerprint }) => fingerprint);

  it.each([
    ["in another function", route("/b") + route("/a"), "a.js:2"],
    ["in its own", route("/a", 'exec("ls " + req.query.d);\n  exec("ls " + req.query.d);'), "a.js:3"],
  ])("covers no twin that is added %s", async (_, text, place) => {
    const [before, after] = [{ "a.js": route("/a") }, { "a.js": text }];
    const suppress = await fingerprintsIn(before);
    expect((await review(before, after, { suppress })).places).toEqual([place]);
    expect((await review(before, after, { suppress, diff: undefined })).places).toEqual([place]);
    expect((await review(before, after, { suppress: byText })).places).toEqual([place]);
  });

  it("stays accepted by a list that names its line's text, as all its twins were", async () => {
    const files = { "a.js": route("/a") + route("/b") };
    expect((await review({}, files, { suppress: byText })).places).toEqual([]);
    expect((await review({}, files, { suppress: byText, diff: undefined })).places).toEqual([]);
  });

  it("covers no other secret in its place", async () => {
    const [before, after] = [{ "a.py": `token = ${key}\n` }, { "a.py": `token = ${key.replace("aB3", "zZ9")}\n` }];
    const suppress = await fingerprintsIn(before);
    expect((await review({}, before, { suppress })).places).toEqual([]);
    expect((await review(before, after, { suppress })).places).toEqual(["a.py:1"]);
  });
});
