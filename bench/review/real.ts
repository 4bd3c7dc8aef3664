/**
 * How often `porthole review`, with no model, stops a real flaw, and a real ordinary release. Run `npm run build` first.
 *
 *     npx tsx bench/review/real.ts seen|unseen [FOLDER]
 *
 * A stop counts only if a finding that fails the review is at the flaw. FOLDER keeps the packages and each review's
 * result, so a run that was cut short goes on.
 */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { exitCodeOf, type RunResult } from "../../src/contract/result.js";
import { PLAIN_ENV, printTable, scratchFolder, share } from "../measure.js";
import { type RealChange, realChanges } from "./real/changes.js";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const [half, folder = ".porthole/bench"] = process.argv.slice(2);
if (half !== "seen" && half !== "unseen") throw new Error("Name a half: seen or unseen.");
const results = resolve(folder, "real-results");

function review({ name, repository }: RealChange): RunResult {
  const kept = join(results, `${name}.json`);
  if (existsSync(kept)) return JSON.parse(readFileSync(kept, "utf8"));
  const flags = ["--diff=HEAD~1", "--analysers=auto", "--model-findings=off", `--runs-dir=${scratchFolder()}`];
  const options = { cwd: repository(resolve(folder, "real")), env: PLAIN_ENV, maxBuffer: 2 ** 28 };
  const { stdout, stderr } = spawnSync(process.execPath, [CLI, "review", "--json", ...flags], options);
  if (stdout.length === 0) throw new Error(`${name}: ${stderr}`);
  const run: RunResult = JSON.parse(String(stdout));
  if (run.status === "interrupted") process.exit(130);
  mkdirSync(results, { recursive: true });
  writeFileSync(kept, stdout);
  return run;
}

function isAt(places: string[], { file, line }: { file: string; line: number }): boolean {
  return places.some((place) => {
    const [path, first, last] = place.split(/:(\d+)-/);
    return path === file && line >= Number(first) && line <= Number(last);
  });
}

const judged = realChanges()
  .filter((change) => change.half === half)
  .map((change) => {
    const run = review(change);
    const code = exitCodeOf(run);
    const grave = run.findings.filter(({ severity }) => severity === "high" || severity === "critical");
    const atFlaw = grave.filter(({ citations }) => citations.some((cited) => isAt(change.flaw?.at ?? [], cited)));
    const [first] = [...atFlaw, ...grave];
    const why = first ? `${first.rule} at ${first.citations[0]?.file}:${first.citations[0]?.line}` : "";
    const verdict = `exit ${code}${atFlaw.length > 0 ? ", at the flaw" : ""}`;
    console.error(`${change.name} (${change.flaw?.kind ?? "ordinary"}): ${verdict} ${why}`);
    return { ...change, code, isStopped: code === 1 && atFlaw.length > 0 };
  });

printTable(
  [`The ${half} half`, "Stopped at the flaw", "Exit 1", "Exit 3"],
  [true, false].map((isFlawed) => {
    const own = judged.filter(({ flaw }) => Boolean(flaw) === isFlawed);
    const exits = [1, 3].map((wanted) => share(own, ({ code }) => code === wanted));
    return isFlawed
      ? ["Flaws", share(own, ({ isStopped }) => isStopped), ...exits]
      : ["Ordinary releases", "", ...exits];
  }),
);
