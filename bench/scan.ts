/**
 * Measures a dry run's scan against ripgrep, on logs that it generates:
 *
 *     npx tsx bench/scan.ts [MEGABYTES]
 *
 * Each scan runs in a process of its own. CPU time stands beside wall time because it suffers less from other load.
 */
import { spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";

const ROOT = resolve(import.meta.dirname, "..");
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

function timed(command: string[]): { wall: number; cpu: number; stdout: string } {
  const script = 'TIMEFORMAT="%R %U %S"; time "$@"';
  const { status, stdout, stderr } = spawnSync("bash", ["-c", script, "bash", ...command], { encoding: "utf8" });
  if (status !== 0) throw new Error(`${command[0]} failed: ${stderr}`);
  const [wall = 0, user = 0, system = 0] = stderr.trim().split(/\s/).slice(-3).map(Number);
  return { wall, cpu: user + system, stdout };
}

function buildScanner(folder: string): string {
  const outfile = join(folder, "scan.mjs");
  const contents = `import { logSlicer } from "./src/slicing/logs/index.ts";
    await logSlicer({ paths: [process.argv[2]] }).slice({});
    console.log(process.resourceUsage().maxRSS);`;
  buildSync({
    stdin: { contents, resolveDir: ROOT },
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
  });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  return outfile;
}

const megabytes = Number(process.argv[2] ?? 1000);
const scratch = mkdtempSync(join(tmpdir(), "porthole-bench-"));
try {
  const scanner = buildScanner(scratch);
  console.log(
    "| Errors | MB | Wall, s | CPU, s | Wall / rg | CPU / rg | Peak RSS, MB |\n|---|---|---|---|---|---|---|",
  );
  for (const unique of [false, true]) {
    for (const size of [megabytes / 10, megabytes]) {
      const logs = mkdtempSync(join(scratch, "logs-"));
      generate(logs, size, unique);
      const rg = timed(["rg", "-c", "-i", "error|fatal|fail|exception|panic", logs]);
      const { wall, cpu, stdout } = timed([process.execPath, scanner, logs]);
      const figures = [wall, cpu, wall / rg.wall, cpu / rg.cpu].map((figure) => figure.toFixed(1));
      const row = [unique ? "all unique" : "repeating", size, ...figures, Math.round(Number(stdout) / 1000)];
      console.log(`| ${row.join(" | ")} |`);
      rmSync(logs, { recursive: true });
    }
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
