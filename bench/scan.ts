/**
 * Measures `porthole triage --dry-run` against ripgrep, on logs of a size that it generates, or on a folder of yours:
 *
 *     npm run build && npx tsx bench/scan.ts [MEGABYTES | FOLDER | export | junit | string]... [--turns N]
 *
 * `export` is a CloudWatch export of 200 MB on one line. `junit` is a report of 500 MB with one failure's text, and
 * `string` a job's log of 500 MB in one JSON string. The two programs take turns, and each figure is a median.
 */
import { spawnSync } from "node:child_process";
import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Command } from "commander";
import { median, PLAIN_ENV, printTable, scratchFolder } from "./measure.js";

const command = new Command().argument("[logs...]").option("--turns <count>", "for each program", Number, 5).parse();

const CLI = resolve(import.meta.dirname, "../dist/cli.js");
const TELL_PEAK = "data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))";
const FILES = 4;
const ROUTES = ["orders", "users", "carts", "search", "invoices", "sessions"];
const MESSAGES = ["cache refreshed", "job scheduled", "connection opened", "token renewed", "batch written"];

/** One line in a hundred is an error. With `unique`, no two errors share their words. */
function lineOf(index: number, unique: boolean): string {
  const mixed = Math.imul(index, 0x9e3779b1) >>> 0;
  const time = new Date(1_767_225_600_000 + index * 7).toISOString();
  const id = mixed.toString(16).padStart(8, "0");
  const route = ROUTES[mixed % ROUTES.length];
  if (index % 100 === 99) {
    const name = unique ? index.toString(20).replace(/\d/g, (digit) => "qrstuvwxyz".charAt(Number(digit))) : "primary";
    return `${time} ERROR [${route}] request_id=${id} query on shard ${name} failed after ${mixed % 900} ms\n`;
  }
  if (index % 2 === 0) return `${time} DEBUG [${route}] request_id=${id} ${MESSAGES[mixed % 5]} items=${mixed % 97}\n`;
  return `${time} INFO [http] request_id=${id} GET /api/v1/${route}/${mixed % 99_991} status=200 took=${mixed % 400}ms\n`;
}

function generate(folder: string, megabytes: number, unique: boolean): void {
  let index = 0;
  for (let file = 0; file < FILES; file++) {
    const fd = openSync(join(folder, `service-${file}.log`), "w");
    for (let bytes = 0; bytes < (megabytes * 1e6) / FILES; ) {
      const batch = Array.from({ length: 5000 }, () => lineOf(index++, unique)).join("");
      writeFileSync(fd, batch);
      bytes += batch.length;
    }
    closeSync(fd);
  }
}

function generateExport(folder: string, megabytes: number): void {
  const fd = openSync(join(folder, "export.json"), "w");
  const eventOf = (index: number) =>
    JSON.stringify({ logStreamName: "api/1", timestamp: 1_767_225_600_000 + index * 7, message: lineOf(index, false) });
  for (let [bytes, index] = [0, 0]; bytes < megabytes * 1e6; ) {
    const batch = (bytes === 0 ? '{"events":[' : ",") + Array.from({ length: 5000 }, () => eventOf(index++)).join(",");
    writeFileSync(fd, batch);
    bytes += batch.length;
  }
  writeFileSync(fd, "]}");
  closeSync(fd);
}

/** One text of 500 MB, with an error in its middle. */
function generateText(path: string, start: string, lineBreak: string, end: string): void {
  const fd = openSync(path, "w");
  const batch = Array.from({ length: 5000 }, (_, index) => lineOf(2 * index, false).replace("\n", lineBreak)).join("");
  const half = Math.ceil(250e6 / batch.length);
  writeFileSync(fd, start);
  for (let index = 0; index < 2 * half; index++)
    writeFileSync(fd, index === half ? lineOf(99, false).replace("\n", lineBreak) + batch : batch);
  writeFileSync(fd, end);
  closeSync(fd);
}

const NAMED: Record<string, [name: string, write: (folder: string) => void]> = {
  export: ["200 MB on one line", (logs) => generateExport(logs, 200)],
  junit: [
    "500 MB of JUnit",
    (logs) =>
      generateText(
        join(logs, "report.xml"),
        '<testsuite><testcase name="a"><failure message="b">',
        "\n",
        "</failure></testcase></testsuite>\n",
      ),
  ],
  string: ["500 MB in a JSON string", (logs) => generateText(join(logs, "job.json"), '{"id":7,"log":"', "\\n", '"}\n')],
};

function timed(program: string, ...args: string[]): { seconds: number; stderr: string } {
  const started = performance.now();
  const { status, stderr } = spawnSync(program, args, { encoding: "utf8", env: PLAIN_ENV });
  if (status !== 0) throw new Error(`${program} failed: ${stderr}`);
  return { seconds: (performance.now() - started) / 1000, stderr };
}

function measure(logs: string): (string | number)[] {
  const rounds = Array.from({ length: command.opts().turns }, () => ({
    rg: timed("rg", "-c", "-i", "error|fatal|fail|exception|panic", logs),
    own: timed(process.execPath, "--import", TELL_PEAK, CLI, "triage", logs, "--dry-run"),
  }));
  return [
    median(rounds.map(({ own }) => own.seconds)).toFixed(1),
    median(rounds.map(({ rg }) => rg.seconds)).toFixed(2),
    median(rounds.map(({ own, rg }) => own.seconds / rg.seconds)).toFixed(1),
    Math.round(median(rounds.map(({ own }) => Number(own.stderr))) / 1000),
  ];
}

function measureGenerated(name: string, write: (folder: string) => void): (string | number)[] {
  const logs = scratchFolder();
  write(logs);
  const figures = measure(logs);
  rmSync(logs, { recursive: true });
  return [name, ...figures];
}

const rows = (command.args.length > 0 ? command.args : ["1000", ...Object.keys(NAMED)]).flatMap((wanted) => {
  const named = NAMED[wanted];
  if (named) return [measureGenerated(...named)];
  if (!/^\d+$/.test(wanted)) return [[wanted, ...measure(wanted)]];
  return [false, true].map((unique) =>
    measureGenerated(`${wanted} MB, errors ${unique ? "all unique" : "repeating"}`, (logs) =>
      generate(logs, Number(wanted), unique),
    ),
  );
});
printTable(["Logs", "Seconds", "rg, seconds", "Over rg", "Peak memory, MB"], rows);
