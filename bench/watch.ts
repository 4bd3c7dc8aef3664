// Does --watch raise false alarms? Fetches ten popular packages on the host, running none of their install scripts
// there, and then runs each one's install or build sealed and watched. Needs an engine, npm, pip and `npm run build`.
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { RunResult } from "../src/contract/result.js";
import { atLeast } from "../src/contract/severity.js";
import { PLAIN_ENV, printTable, scratchFolder, share } from "./measure.js";

const CLI = resolve("dist/cli.js");
const REBUILD = "npm rebuild --offline --foreground-scripts";

interface Subject {
  name: string;
  fetch(folder: string): void;
  script: string;
}

const quietly = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, stdio: ["ignore", "ignore", "inherit"] });

function fromNpm(name: string, script = REBUILD): Subject {
  const fetch = (folder: string) => {
    writeFileSync(join(folder, "package.json"), "{}\n");
    quietly(folder, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", name);
  };
  return { name, fetch, script };
}

/** To fetch a source package, pip asks its build backend for its name. So name only packages that you trust. */
function fromPypi(name: string): Subject {
  const fetch = (folder: string) => {
    const download = ["-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"];
    quietly(folder, "python3", ...download, "setuptools==80.9.0", "wheel==0.45.1");
    quietly(folder, "python3", ...download, "--no-binary", name.replace(/==.*/, ""), name);
  };
  const install = "pip install --no-index --find-links . --no-deps ./*.tar.gz";
  return { name, fetch, script: `python3 -m venv venv && venv/bin/${install}` };
}

const SUBJECTS = [
  fromNpm("esbuild@0.25.0"),
  fromNpm("core-js@3.40.0"),
  fromNpm("protobufjs@7.4.0"),
  fromNpm("@swc/core@1.10.18"),
  fromNpm("bcrypt@6.0.0"),
  fromNpm("husky@9.1.7", "git init -q && node_modules/.bin/husky init"),
  fromNpm("typescript@5.7.3", "echo 'export const a: number = 1' >a.ts && node_modules/.bin/tsc a.ts"),
  fromPypi("requests==2.32.3"),
  fromPypi("markupsafe==3.0.2"),
  fromPypi("simplejson==3.19.3"),
];

const runs = SUBJECTS.map(({ name, fetch, script }) => {
  const folder = scratchFolder();
  fetch(folder);
  const args = [CLI, "exec", folder, "--watch", "--json", "--", "sh", "-c", script];
  const options = { cwd: scratchFolder(), env: PLAIN_ENV, encoding: "utf8", maxBuffer: 2 ** 26 } as const;
  const { stdout, stderr, status } = spawnSync(process.execPath, args, options);
  // An install that breaks off early would show too little.
  if (status !== 0) throw new Error(`${name} exited with ${status}:\n${stderr}${stdout.slice(0, 4000)}`);
  const { findings, results }: RunResult = JSON.parse(stdout);
  return { name, findings, programs: results[0]?.watch?.traced.programs.length ?? 0 };
});

printTable(
  ["Package", "Commands run", "Findings"],
  runs.map(({ name, findings, programs }) => [
    name,
    programs,
    findings.map(({ severity, finding }) => `${severity}: ${finding}`).join(" ") || "none",
  ]),
);
const isAlarm = ({ findings }: (typeof runs)[number]) => findings.some(({ severity }) => atLeast(severity, "high"));
console.log(`\n${share(runs, isAlarm)} have a high or critical finding.`);
process.exitCode = runs.some(isAlarm) ? 1 : 0;
