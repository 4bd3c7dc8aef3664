/**
 * `porthole triage --dry-run` on small logs, where starting is most of the work, against another build's command:
 *
 *     npm run build && npx tsx bench/dry-run.ts OTHER/dist/cli.js [LOGS...]
 */
import { execFileSync } from "node:child_process";
import { median, PLAIN_ENV, printTable } from "./measure.js";

const TURNS = 15;
const [other, ...named] = process.argv.slice(2);
if (other === undefined) throw new Error("Name the other build's dist/cli.js.");

function msOf(cli: string, logs: string): number {
  const started = performance.now();
  execFileSync(process.execPath, [cli, "triage", logs, "--dry-run"], { env: PLAIN_ENV });
  return performance.now() - started;
}

const rows = (named.length > 0 ? named : ["examples/incident/db.log", "examples/incident"]).map((logs) => {
  const turns = Array.from({ length: TURNS }, () => ({ own: msOf("dist/cli.js", logs), theirs: msOf(other, logs) }));
  const times = [turns.map(({ own }) => own), turns.map(({ theirs }) => theirs)].map((ms) => Math.round(median(ms)));
  return [logs, ...times, median(turns.map(({ own, theirs }) => own / theirs)).toFixed(2)];
});
printTable(["Logs", "This build, ms", "The other, ms", "Ratio"], rows);
