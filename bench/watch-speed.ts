/**
 * `porthole exec --watch` on many short processes, against a bare `strace -f` of the same script in the same image. It
 * needs a quiet machine, and the `docker` command with an engine:
 *
 *     npm run build && npx tsx bench/watch-speed.ts
 */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Command } from "commander";
import type { RunResult } from "../src/contract/result.js";
import { ownProgram } from "../src/contract/runtime.js";
import { median, PLAIN_ENV, printTable, scratchFolder } from "./measure.js";

const flags = new Command()
  .option("--processes <count>", "how many the script starts", Number, 5000)
  .option("--turns <count>", "how often each side runs, in turn with the other", Number, 3)
  .parse()
  .opts();

const folder = scratchFolder();
writeFileSync(join(folder, "README"), "");
const command = (count: number) => ["sh", "-c", `i=0; while [ $i -lt ${count} ]; do /bin/true; i=$((i + 1)); done`];
const output = (program: string, ...args: string[]) =>
  execFileSync(program, args, { env: PLAIN_ENV, encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] });

/** Gives the image that it ran in. */
function watched(count: number): string {
  const args = ["exec", folder, "--watch", "--json", "--runs-dir", scratchFolder(), "--", ...command(count)];
  const [task] = (JSON.parse(output(process.execPath, resolve("dist/cli.js"), ...args)) as RunResult).results;
  const seen = task?.watch?.traced.programs.find(({ command }) => command === "true")?.times;
  if (seen !== count || !task?.watch?.traced.complete) throw new Error(`The trace has ${seen} of ${count} processes.`);
  return task.attempts[0]?.receipt.image ?? "";
}

function secondsOf(work: () => unknown): number {
  const started = performance.now();
  work();
  return (performance.now() - started) / 1000;
}

const [loader = "", ...strace] = ownProgram("strace");
const bare = [
  "run",
  "--rm",
  "--network=none",
  `--entrypoint=${loader}`,
  watched(1),
  ...strace,
  "-f",
  "-o",
  "/dev/null",
];
const turns = Array.from({ length: flags.turns }, () => ({
  own: secondsOf(() => watched(flags.processes)),
  peer: secondsOf(() => output("docker", ...bare, ...command(flags.processes))),
}));
const figures = [turns.map(({ own }) => own), turns.map(({ peer }) => peer), turns.map(({ own, peer }) => own / peer)];
printTable(
  ["Processes", "--watch, seconds", "strace -f, seconds", "Ratio (at most 1.5)"],
  [[flags.processes, ...figures.map((values) => median(values).toFixed(2))]],
);
