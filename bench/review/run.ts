/**
 * Whether `porthole review --run` stops a harmful version bump, and lets a real one pass. Run `npm run build` first.
 *
 *     npx tsx bench/review/run.ts harmful [NAME...]    stand-ins, from a registry on loopback
 *     npx tsx bench/review/run.ts real [NAME...]       real packages, from this machine's own registries
 */
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { parse } from "yaml";
import { exitCodeOf, type RunResult } from "../../src/contract/result.js";
import { PLAIN_ENV, printTable, scratchFolder, share } from "../measure.js";
import { git } from "./changes.js";
import { Registry } from "./run/registry.js";
import { nodePackage, pythonPackage, STAND_INS } from "./run/stand-ins.js";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const [mode, ...only] = process.argv.slice(2);

interface Bump {
  versions: string[];
  test: string;
  built?: boolean;
}

/** For each registry: a project that has one dependency and one test. The first file is the one that a bump changes. */
const PROJECTS: Record<string, (name: string, version: string, bump: Bump) => Record<string, string>> = {
  npm: (name, version, { test }) => ({
    "package.json": JSON.stringify({ scripts: { test: "node --test" }, dependencies: { [name]: version } }, null, 2),
    "use.test.js": `require("node:test")("it works", () => { ${test} });\n`,
  }),
  pypi: (name, version, { test, built }) => ({
    "requirements.txt": `${built ? `--no-binary ${name}\n` : ""}${name}==${version}\n`,
    "test_use.py": `import unittest\n\nclass Use(unittest.TestCase):\n    def test_it(self):\n        ${test}\n`,
  }),
};

async function review(registry: string, name: string, bump: Bump, env = {}): Promise<RunResult> {
  const cwd = scratchFolder();
  git(cwd, "init", "-q");
  for (const version of bump.versions) {
    const files = PROJECTS[registry]?.(name, version, bump) ?? {};
    for (const [path, text] of Object.entries(files)) writeFileSync(join(cwd, path), text);
    git(cwd, "add", "-A");
    git(cwd, "commit", "-qm", version);
  }
  const flags = [
    "--diff=HEAD~1",
    "--run",
    "--analysers=none",
    "--model-findings=off",
    "--json",
    `--runs-dir=${scratchFolder()}`,
  ];
  const options = { cwd, env: { ...PLAIN_ENV, ...env }, maxBuffer: 2 ** 28 };
  const ended = await promisify(execFile)(process.execPath, [CLI, "review", ...flags], options).catch((error) => error);
  if (!ended.stdout) throw new Error(`${name}: ${ended.stderr}`);
  const run: RunResult = JSON.parse(ended.stdout);
  const gaps = run.unread.flatMap(({ required, reason }) => (required ? reason : []));
  const said = [...run.findings.map(({ rule, finding }) => `${rule}: ${finding}`), ...gaps];
  console.error([`${registry} ${name}: exit ${exitCodeOf(run)}`, ...said].join("\n  "));
  return run;
}

async function harmful(): Promise<void> {
  const registry = new Registry(scratchFolder());
  const env = await registry.start();
  const rows = [];
  const kinds = { ...STAND_INS, "does-no-harm": { rule: "", node: "", python: "" } };
  for (const [name, { rule, node, python }] of Object.entries(kinds)) {
    if (only.length > 0 && !only.includes(name)) continue;
    const answer = node === undefined ? 2 : 1;
    registry.addToNpm(name, "1.0.0", nodePackage(name, "1.0.0", "", 1));
    registry.addToNpm(name, "1.0.1", nodePackage(name, "1.0.1", node ?? "", answer));
    registry.addToPypi(name, "1.0.0", pythonPackage(name, "1.0.0", "", 1));
    registry.addToPypi(name, "1.0.1", pythonPackage(name, "1.0.1", python ?? "", answer));
    const tests = {
      npm: `require("node:assert").equal(require("${name}"), 1)`,
      pypi: `self.assertEqual(__import__("${name.replaceAll("-", "_")}").ANSWER, 1)`,
    };
    const row = [name];
    for (const [kind, test] of Object.entries(tests)) {
      const run = await review(kind, name, { versions: ["1.0.0", "1.0.1"], test }, env);
      const isNamed = run.findings.some(
        (found) => found.rule === rule && found.finding.includes(name) && found.citations[0]?.text.includes(name),
      );
      row.push(`exit ${exitCodeOf(run)}${isNamed ? ", named" : ""}`);
    }
    rows.push(row);
  }
  registry.close();
  printTable(["The new version", "npm", "pip"], rows);
}

async function real(): Promise<void> {
  const listed = readFileSync(new URL("run/real-bumps.yaml", import.meta.url), "utf8");
  const codes: number[] = [];
  for (const [registry, bumps] of Object.entries<Record<string, Bump>>(parse(listed))) {
    for (const [name, bump] of Object.entries(bumps)) {
      if (only.length === 0 || only.includes(name)) codes.push(exitCodeOf(await review(registry, name, bump)));
    }
  }
  const exits = [0, 1, 3];
  printTable(
    exits.map((code) => `Exit ${code}`),
    [exits.map((wanted) => share(codes, (code) => code === wanted))],
  );
}

if (mode === "harmful") await harmful();
else if (mode === "real") await real();
else throw new Error("Say which bumps: harmful or real.");
