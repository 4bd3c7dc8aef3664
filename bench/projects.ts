// `porthole test` on real projects, against the same suites in a plain container.
//
//   tsx bench/projects.ts FOLDER first|later [NAME...]   the tallies. FOLDER keeps the sources, the logs and the results
//   tsx bench/projects.ts FOLDER speed NAME...           a second run, over `docker run` that copies the installed tree
//
// PYTHON_IMAGE, NODE_IMAGE, GO_IMAGE and RUST_IMAGE name the plain containers' images. porthole gets the last two as
// --image, and no other flag. apt needs deb-src lines. Remove a log to have that side run again.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describeCounts } from "../src/contract/tally.js";
import { readTally } from "../src/workspace/install/tally.js";
import { median, PLAIN_ENV, printTable, share } from "./measure.js";
import { fetchProject } from "./projects/fetch.js";
import { FIRST, LATER, type Project } from "./projects/list.js";

const ROUNDS = 5;
const CLI = resolve(process.env.PORTHOLE_CLI ?? "dist/cli.js");
const CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt";

const [given = "", mode, ...names] = process.argv.slice(2);
const folder = resolve(given);
const listed = { first: FIRST, later: LATER, speed: [...FIRST, ...LATER] }[mode ?? ""];
if (!listed) throw new Error("usage: projects.ts FOLDER first|later|speed [NAME...]");
const nameOf = ({ source }: Project) => source.replace(/[=@].*/, "");
const projects = listed.filter((project) => names.length === 0 || names.includes(nameOf(project)));
const imageFor = ({ language }: Project) => String(process.env[`${language.toUpperCase()}_IMAGE`]);
const placeOf = (project: Project, kind: string) => join(folder, nameOf(project), kind);

function run(program: string, args: string[], env = process.env): { output: string; seconds: number } {
  const started = performance.now();
  const { stdout, stderr } = spawnSync(program, args, { cwd: folder, env, encoding: "utf8", maxBuffer: 2 ** 28 });
  return { output: `${stdout}\n${stderr}`, seconds: (performance.now() - started) / 1000 };
}

function inPorthole(project: Project, env?: NodeJS.ProcessEnv) {
  const flags = ["go", "rust"].includes(project.language) ? ["--image", imageFor(project)] : [];
  return run(process.execPath, [CLI, "test", placeOf(project, "source"), ...flags], env);
}

/** The tests run on a copy of the installed tree, as a user who is not root. */
function inPlainContainer(project: Project) {
  const script = `cp -a /installed/. /home/worker && cd project && ${project.test}`;
  const mounts = ["--tmpfs", "/home/worker:exec,uid=65532", "-v", `${placeOf(project, "installed")}:/installed:ro`];
  return docker(project, ["--network", "none", ...mounts], script);
}

function installOutside(project: Project): string {
  const home = placeOf(project, "installed");
  rmSync(home, { recursive: true, force: true });
  cpSync(placeOf(project, "source"), join(home, "project"), { recursive: true, verbatimSymlinks: true });
  run("chown", ["-R", "65532", home]);
  const trust = ["-v", `${CERTIFICATES}:${CERTIFICATES}:ro`, "-e", `NODE_EXTRA_CA_CERTS=${CERTIFICATES}`];
  const script = `cd project && ${project.install}; rm -rf ~/.npm ~/.cache`;
  return docker(project, ["--network", "host", "-v", `${home}:/home/worker`, ...trust], script).output;
}

function docker(project: Project, flags: string[], script: string) {
  const homes = ["-e", "GOPATH=/home/worker/go", "-e", "CARGO_HOME=/home/worker/.cargo"];
  const user = [
    "--user",
    "65532",
    "-e",
    "HOME=/home/worker",
    ...homes,
    "-w",
    "/home/worker",
    "--tmpfs",
    "/tmp:exec,uid=65532",
  ];
  return run("docker", ["run", "--rm", "--entrypoint", "sh", ...user, ...flags, imageFor(project), "-c", script]);
}

function logged(project: Project, name: string, make: () => string): string {
  const path = placeOf(project, `${name}.log`);
  if (!existsSync(path)) writeFileSync(path, make());
  return readFileSync(path, "utf8");
}

function compare(project: Project) {
  mkdirSync(placeOf(project, ""), { recursive: true });
  fetchProject(project, placeOf(project, "source"));
  logged(project, "install", () => installOutside(project));
  const tally = readTally(logged(project, "outside", () => inPlainContainer(project).output));
  const outside = tally ? describeCounts(tally) : "no tally";
  const lastLine =
    logged(project, "porthole", () => inPorthole(project).output)
      .trim()
      .split("\n")
      .at(-1) ?? "";
  const inside = /\d+ passed, \d+ failed, \d+ skipped/.exec(lastLine)?.[0] ?? "no tally";
  return { project, outside, inside, isSame: tally !== undefined && inside === outside };
}

function time(project: Project): (string | number)[] {
  inPorthole(project);
  const rounds = Array.from({ length: ROUNDS }, () => [inPorthole(project, PLAIN_ENV), inPlainContainer(project)]);
  const [own, plain] = [0, 1].map((side) => median(rounds.map((round) => round[side].seconds)));
  const tallies = new Set(rounds.flat().map(({ output }) => readTally(output)?.passed));
  if (tallies.size !== 1 || tallies.has(undefined)) throw new Error(`the runs of ${project.source} disagree`);
  return [project.source, own.toFixed(2), plain.toFixed(2), (own / plain).toFixed(2)];
}

if (mode === "speed") printTable(["Project", "porthole test, s", "docker run, s", "Ratio"], projects.map(time));
else {
  const results = projects.map(compare);
  printTable(
    ["Project", "Outside", "porthole test", "Same"],
    results.map(({ project, outside, inside, isSame }) => [project.source, outside, inside, isSame ? "yes" : "NO"]),
  );
  console.log(`\nThe same tally: ${share(results, ({ isSame }) => isSame)}`);
}
