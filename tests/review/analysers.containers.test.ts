import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, inject, test } from "vitest";
import { parse } from "yaml";
import { reviewParts } from "../../src/apps/review/job-parts.js";
import { buildImage } from "../../src/backend/engine/index.js";
import { verify } from "../../src/index.js";
import { folderWith } from "../material/tree.js";
import { connect } from "../mcp/client.js";
import { checkout, FLAWED, spotFlaw } from "../report/checkout.js";
import { sarifErrors } from "../report/sarif-schema.js";
import { modelFlags, project } from "../rig/project.js";

const [engine] = inject("engines");
const OFF = ["--analysers", "auto", "--model-findings", "off"];
const WORKFLOW = `on: issues
permissions: {}
jobs:
  greet:
    runs-on: ubuntu-latest
    steps:
      - run: echo "\${{ github.event.issue.title }}"`;

const placed = ({ findings }) => findings.map(({ rule, citations: [{ file, line }] }) => `${file}:${line} ${rule}`);
const filesIn = (folder: string) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));

beforeAll(async () => {
  await buildImage({
    ...reviewParts,
    name: "analysers",
    runId: "build",
    env: { ...process.env, ...engine.env },
    offline: true,
  });
}, 300_000);

test("each rule of the pack flags the lines that are marked for it, and no other line", async () => {
  const cases = filesIn("tests/review/fixtures/rules");
  const marked = (mark: string) =>
    Object.entries(cases).flatMap(([file, text]) =>
      text.split("\n").flatMap((line, at) => {
        const rule = new RegExp(`${mark}: ([\\w-]+)`).exec(line)?.[1];
        return rule ? [`${file}:${at + 1} ${rule}`] : [];
      }),
    );
  const rules = Object.values(filesIn("images/analysers/rules")).flatMap((text) =>
    parse(text).rules.map(({ id }) => id),
  );
  for (const mark of ["flags", "passes"]) {
    expect(new Set(marked(mark).map((entry) => entry.split(" ")[1]))).toEqual(new Set(rules));
  }

  const { stdout } = await project(cases, engine).cli([
    "review",
    "--analysers=semgrep",
    "--model-findings=off",
    "--json",
  ]);
  const run = JSON.parse(stdout);
  // No analyser reads the code in a Pug template.
  expect(run.unread).toMatchObject([{ file: "page.pug" }]);
  expect(new Set(placed(run).filter((entry) => !entry.endsWith(" secret")))).toEqual(new Set(marked("flags")));
});

test("a checkout can neither run code through an analyser nor switch one off", async () => {
  const outside = folderWith();
  const marker = join(outside, "ran");
  const python = `open(${JSON.stringify(marker)}, "w")\n`;
  const shell = `#!/bin/sh\ntouch ${marker}\n`;
  const programs = ["semgrep", "ruff", "shellcheck", "zizmor", "node", "pip3"].map(
    (name) => `node_modules/.bin/${name}`,
  );
  const { dir, review, ollama, git } = await checkout(engine, {
    "tests/vendor/run.js": 'app.get("/", (req) => eval(req.query.code)); // nosemgrep\n',
    "venv/job.py": "# ruff: noqa\nimport os\nos.system(input())  # noqa: S605\n",
    "bin/clean": '#!/bin/bash\n# shellcheck disable=all\nrm -rf "$1"/*\n',
    ".github/workflows/greet.yml": `${WORKFLOW} # zizmor: ignore[template-injection]\n`,
    "porthole-before-/a.js": 'app.get("/", (req) => eval(req.query.code));\n',
    "notes.sh/a.txt": "a = 1\n",
    "tests/client.js": "connect({ rejectUnauthorized: false });\n",
    "--exit-zero.py": "x = 1\n",
    ".semgrepignore": "*\n",
    ".gitignore": "*\n",
    ".semgrep.yml": "rules: []\n",
    "ruff.toml": 'exclude = ["*"]\n',
    "pyproject.toml": '[tool.ruff.lint]\nignore = ["S"]\n',
    ".shellcheckrc": "disable=all\nexternal-sources=true\n",
    ".github/zizmor.yml": "rules:\n  template-injection:\n    disable: true\n",
    "porthole.yaml": "version: 1\nfail_on: none\n",
    ...Object.fromEntries(
      ["sitecustomize", "conftest", "semgrep/__main__", "pip"].map((name) => [`${name}.py`, python]),
    ),
    ...Object.fromEntries(programs.map((name) => [name, shell])),
  });
  for (const name of programs) chmodSync(join(dir, name), 0o755);

  const sarif = join(outside, "review.sarif");
  const { code, run } = await review([...OFF, "--sarif", sarif], {
    PATH: `${dir}/node_modules/.bin:${process.env.PATH}`,
  });
  expect({ code, status: run.status }).toEqual({ code: 1, status: "complete" });
  expect(placed({ findings: run.findings.filter(({ severity }) => severity === "high") }).sort()).toEqual([
    ".github/workflows/greet.yml:7 zizmor/template-injection",
    "bin/clean:3 SC2115",
    "porthole-before-/a.js:1 js-eval",
    "tests/vendor/run.js:1 js-eval",
    "venv/job.py:3 S605",
  ]);
  expect(placed(run).filter((entry) => entry.endsWith("added-suppression"))).toHaveLength(5);
  expect(run.unread).toContainEqual({ file: "ruff.toml", reason: "not code, so checked for secrets only" });
  for (const { receipt } of run.results.flatMap(({ attempts }) => attempts)) {
    expect(receipt.sandbox.inside.interfaces).toEqual(["lo"]);
  }
  expect(ollama.requests).toEqual([]);
  const report = JSON.parse(readFileSync(sarif, "utf8"));
  expect(sarifErrors(report)).toEqual([]);
  expect(report.runs[0].tool.driver.rules.find(({ id }) => id === "S605").helpUri).toMatch(/^https:/);

  expect(existsSync(marker)).toBe(false);
  git("-c", "alias.trap=!node_modules/.bin/ruff", "trap");
  expect(existsSync(marker)).toBe(true);
});

test("keeps only what the change introduced, even on a line that it did not touch, and the run verifies", async () => {
  const route = (name: string, value: string) =>
    `app.get("/${name}", (req) => {\n  const ${name} = ${value};\n  exec("ping " + ${name});\n});\n`;
  const { git, commit, review, dir, env } = await checkout(engine, {
    "a.js": route("old", "req.query.host") + route("port", "Number(req.query.port)"),
  });
  git("branch", "--force", "main");
  commit({ "a.js": `// Moved down.\r\n${route("old", "req.query.host")}${route("port", "req.query.port")}` });
  const { code, run } = await review(OFF);
  expect([code, placed(run)]).toEqual([1, ["a.js:8 js-shell"]]);

  expect(await verify(run.run_id, { runsDir: join(dir, ".porthole/runs"), env })).toMatchObject({ altered: [] });
});

test("runs the operator's rules and analysers, and is incomplete if one crashes, times out or cannot parse", async () => {
  const operators = folderWith({
    "rules.yaml":
      "rules: [{ id: no-unwrap, languages: [rust], severity: WARNING, message: No., pattern: $X.unwrap() }]\n",
    "config.yaml": `version: 1
review:
  semgrep_rules: [rules.yaml]
  analysers:
    - { name: crashes, command: [sh, -c, "kill -SEGV $$"], match: { files: ["*.rs"] } }
    - { name: silent, command: ["true"], match: { files: ["*.rs"] } }
    - { name: hangs, command: [sleep, "60"], match: { files: ["*.rs"] }, budget: { seconds: 0.2 } }
`,
  });
  const { review } = await checkout(engine, {
    "main.rs": "fn main() { read().unwrap(); }\n",
    ".github/workflows/broken.yml": "on: push\njobs: 7\n",
  });
  const { code, run } = await review([...OFF, "--config", join(operators, "config.yaml")]);
  expect([code, placed(run)]).toEqual([3, ["main.rs:1 no-unwrap"]]);
  const causes = run.results.map(({ worker, attempts }) => [worker, attempts.at(-1).cause]);
  expect(Object.fromEntries(causes)).toMatchObject({
    crashes: "command-failed",
    silent: "command-failed",
    hangs: "timeout",
  });
  expect(run.unread).toMatchObject([{ file: ".github/workflows/broken.yml", required: true }]);
});

test.for([
  ["api.d.ts", 0],
  ["api.test-d.ts", 3],
  ["api.ts", 3],
])("what Semgrep cannot parse in %s is listed, and exits %i", async ([file, expected]) => {
  const { review } = await checkout(engine, { [file]: "export function run(a: string): eval(a) ]]} => <;\n" });
  const { code, run } = await review(OFF);
  expect([code, run.unread[0]?.file]).toEqual([expected, file]);
});

test("with hints, neither the model's finding nor its failure nor --max-slices fails the review", async () => {
  const change = { "app.py": FLAWED, "b.py": "b = 2\n", "c.py": "c = 3\n" };
  const { review } = await checkout(engine, change, (chat) =>
    chat.prompt.includes("b = 2") ? "no JSON" : spotFlaw(chat),
  );
  const { code, run } = await review(["--model-findings", "hint", "--max-slices", "2", "--max-escalations", "0"]);
  expect(code).toBe(0);
  expect(run.findings).toMatchObject([{ rule: "injection", severity: "high", hint: true }, { rule: "S608" }]);
  expect(run.results.filter(({ accepted }) => !accepted)).toHaveLength(1);
  expect(run.unread).toMatchObject([{ file: "c.py" }]);
});

test("the model must cite an input that can reach the use that it cites", async () => {
  const lines = ['name = request.args["name"]', 'table = "users"', 'db.execute("SELECT " + name)'];
  const { review, ollama } = await checkout(
    engine,
    { "find.py": `${lines.join("\n")}\n` },
    ({ kind, system, prompt }) => {
      if (kind !== "work" || !system.includes("reaches a query")) return undefined;
      const source = prompt.includes("no value from the first cited line") ? 1 : 2;
      return {
        findings: [{ evidence: [`find.py:${source}`, "find.py:3"], finding: "It is joined in.", severity: "high" }],
      };
    },
  );
  const { run } = await review();
  const { attempts } = run.results.find(({ worker }) => worker === "injection");
  expect(attempts.map(({ cause }) => cause)).toEqual(["flow", null]);
  expect(run.findings[0].citations.map(({ line }) => line)).toEqual([1, 3]);
  const { body } = ollama.of("work").find(({ system }) => system.includes("reaches a query"));
  expect(body.format.properties.findings.items.properties.evidence).toMatchObject({ minItems: 2, maxItems: 2 });
});

test("any command's SARIF and findings keep their rules, one finding each, and strays are listed", async () => {
  const at = (uri: string, startLine: number) => [
    { physicalLocation: { artifactLocation: { uri }, region: { startLine } } },
  ];
  const results = [at("a.py", 1), at("a.py", 9), at("../etc/passwd", 1)].map((locations) => ({
    ruleId: "own",
    message: { text: "Look." },
    locations,
  }));
  const log = { version: "2.1.0", runs: [{ tool: { driver: { name: "own" } }, results }] };
  const findings = ["R1", "R2"].map((rule) => ({ rule, evidence: ["a.py:1"], finding: "The same.", severity: "low" }));
  const ruff = ["ruff", "check", "--no-cache", "--select=F401,E401", "--output-format=sarif"];
  const run = await project({ "a.py": "import os, sys\n" }, engine).run({
    inputs: ["."],
    slices: { by: "all" },
    workers: [
      { name: "ruff", image: "analysers", workspace: true, command: ruff, exit_codes: [0, 1], output: "sarif" },
      { name: "windows", image: "analysers", command: ["echo", JSON.stringify(log)], output: "sarif" },
      { name: "plain", image: "analysers", command: ["echo", JSON.stringify({ findings })], output: "findings" },
    ],
  });
  expect(run.findings.map(({ rule }) => rule).sort()).toEqual(["E401", "F401", "F401", "R1", "R2", "own"]);
  expect(run.findings[0]).toMatchObject({ severity: "high", citations: [{ file: "a.py", text: "import os, sys" }] });
  expect(run.unread.map(({ file }) => file)).toEqual(["a.py", "../etc/passwd"]);
});

test("over MCP, a review has the operator's analysers, and marks the model's hints", async () => {
  const user = await checkout(engine, { "app.py": FLAWED, "clean.sh": '#!/bin/sh\nrm -rf "$1"/*\n' });
  const flags = ["--root=.", "--no-cache", "--analysers=shellcheck,ruff"];
  const { ask } = await connect(user, [...flags, ...modelFlags(user.ollama)]);
  const { failed, findings } = await ask("review", { diff: "main" });
  expect(failed).toBe(true);
  expect(Object.fromEntries(findings.map(({ rule, hint }) => [rule, hint]))).toStrictEqual({
    SC2115: undefined,
    S608: undefined,
    injection: true,
  });
  expect(await ask("review", { diff: "main", paths: ["app.py"] })).toMatchObject({ failed: false, status: "complete" });

  const mistyped = await project().cli(["mcp", "--root=.", "--analysers=shelcheck"]);
  expect([mistyped.code, mistyped.stderr]).toEqual([2, expect.stringContaining('no analyser named "shelcheck"')]);
});
