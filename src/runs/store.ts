// The runs directory, and reading a run back from it.
import { randomBytes } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { messageOf, PortholeError, systemCode } from "../contract/errors.js";
import { storageError } from "./folder.js";
import { parseTrace, TRACE_FILE, type Trace } from "./trace.js";

export const DEFAULT_RUNS_DIR = ".porthole/runs";

const RUN_ID = /^\d{8}-\d{6}-[0-9a-f]{4}$/;

const manifest = z.object({
  format: z.literal(1),
  run_id: z.string(),
  started: z.string(),
  job: z.object({ definition: z.unknown(), directory: z.string(), has_code: z.boolean() }),
  /** Those that a resumed run takes over. None of them weakens isolation. */
  options: z.record(z.string(), z.unknown()),
});

/** run.json */
export type Manifest = z.infer<typeof manifest>;

export interface StoredRun {
  directory: string;
  manifest: Manifest;
  trace: Trace;
}

/** Makes a directory that no other run has, even one that starts in the same second. */
export function createRunDirectory(runsDir: string): { id: string; directory: string } {
  try {
    prepare(runsDir);
    for (;;) {
      const stamp = new Date()
        .toISOString()
        .replace(/[-:]|\..*/g, "")
        .replace("T", "-");
      const id = `${stamp}-${randomBytes(2).toString("hex")}`;
      if (claim(join(runsDir, id))) return { id, directory: join(runsDir, id) };
    }
  } catch (error) {
    throw error instanceof PortholeError ? error : storageError(runsDir, error);
  }
}

function prepare(runsDir: string): void {
  // The default lies in the working folder, which may be a stranger's checkout.
  const planted = runsDir === resolve(DEFAULT_RUNS_DIR) && [dirname(runsDir), runsDir].find(isLink);
  if (planted)
    throw new PortholeError("storage", `${planted} is a link.`, "Remove it, or name another folder with --runs-dir.");
  if (mkdirSync(runsDir, { recursive: true, mode: 0o700 }) && runsDir.endsWith(join(DEFAULT_RUNS_DIR))) {
    writeFileSync(join(runsDir, ".gitignore"), "*\n", { mode: 0o600 });
  }
}

function isLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}

function claim(directory: string): boolean {
  try {
    mkdirSync(directory, { mode: 0o700 });
    return true;
  } catch (error) {
    if (systemCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** Oldest first. */
export function runIds(runsDir: string): string[] {
  const names = existsSync(runsDir) ? readdirSync(runsDir) : [];
  const started = (id: string) => lstatSync(join(runsDir, id, "run.json"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const runs = names
    .filter((name) => RUN_ID.test(name))
    .map((id) => ({ id, second: id.slice(0, -5), ms: started(id) }));
  return runs.sort((a, b) => a.second.localeCompare(b.second) || a.ms - b.ms).map(({ id }) => id);
}

/** `name` is a run's id or its directory. Without it, the latest run is meant. */
export function findRun(runsDir: string, name: string | undefined): string {
  const id = name ?? runIds(runsDir).at(-1);
  const directory = id === undefined ? undefined : [resolve(runsDir, id), resolve(id)].find((path) => isRun(path));
  if (directory) return directory;
  throw new PortholeError(
    "usage",
    name === undefined ? `There are no runs in ${runsDir}.` : `There is no run ${name} in ${runsDir}.`,
    "`porthole runs list` shows the runs, and --runs-dir names another folder.",
  );
}

function isRun(path: string): boolean {
  return existsSync(join(path, "run.json")) || existsSync(join(path, TRACE_FILE));
}

export function readRun(directory: string): StoredRun {
  const stored = readJson(directory, "run.json");
  const parsed = manifest.safeParse(stored);
  if (!parsed.success) {
    const newer = z.object({ format: z.number().gt(1) }).safeParse(stored).success;
    throw newer
      ? new PortholeError("storage", `The run in ${directory} is in a newer format.`, "Upgrade porthole.")
      : damaged(directory, "run.json", "it is not a run's manifest");
  }
  const tracePath = join(directory, TRACE_FILE);
  return {
    directory,
    manifest: parsed.data,
    trace: parseTrace(existsSync(tracePath) ? readFileSync(tracePath, "utf8") : ""),
  };
}

export function readJson(directory: string, name: string): unknown {
  try {
    return JSON.parse(readFileSync(join(directory, name), "utf8"));
  } catch (error) {
    throw damaged(directory, name, systemCode(error) === "ENOENT" ? "it is missing" : messageOf(error));
  }
}

export function damaged(directory: string, name: string, why: string): PortholeError {
  return new PortholeError(
    "storage",
    `Cannot use ${join(directory, name)}: ${why}.`,
    "Restore the run's directory, or run the job again.",
  );
}
