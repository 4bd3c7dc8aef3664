// The runs directory.

import { randomBytes } from "node:crypto";
import { type Dirent, existsSync, lstatSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { PortholeError, systemCode } from "../contract/errors.js";
import { makeFolders } from "../host/folders.js";
import { isLink } from "../host/paths.js";
import { DEFAULT_RUNS_DIR } from "../options/declarations.js";
import { storageError } from "./folder.js";
import { MANIFEST_FILE } from "./read.js";
import { TRACE_FILE } from "./trace.js";

const RUN_ID = /^\d{8}-\d{6}-[0-9a-f]{4}$/;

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

/** The default lies in the working folder, which may be a stranger's checkout. */
function isDefault(runsDir: string): boolean {
  return runsDir === resolve(DEFAULT_RUNS_DIR);
}

function refusePlantedLink(runsDir: string): void {
  const planted = isDefault(runsDir) && [dirname(runsDir), runsDir].find(isLink);
  if (planted)
    throw new PortholeError("storage", `${planted} is a link.`, "Remove it, or name another folder with --runs-dir.");
}

function prepare(runsDir: string): void {
  refusePlantedLink(runsDir);
  if (makeFolders(runsDir, 0o700) && runsDir.endsWith(join(DEFAULT_RUNS_DIR))) {
    writeFileSync(join(runsDir, ".gitignore"), "*\n", { mode: 0o600 });
  }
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

/** Of the folders that are named like runs, oldest first. A link is not one. */
export function runIds(runsDir: string): string[] {
  refusePlantedLink(runsDir);
  const started = (id: string) =>
    isRun(join(runsDir, id)) ? lstatSync(join(runsDir, id, MANIFEST_FILE), { throwIfNoEntry: false })?.mtimeMs : 0;
  const runs = entriesOf(runsDir)
    .filter((entry) => entry.isDirectory() && RUN_ID.test(entry.name))
    .map(({ name: id }) => ({ id, second: id.slice(0, -5), ms: started(id) ?? 0 }));
  return runs.sort((a, b) => a.second.localeCompare(b.second) || a.ms - b.ms).map(({ id }) => id);
}

function entriesOf(runsDir: string): Dirent[] {
  try {
    return readdirSync(runsDir, { withFileTypes: true });
  } catch (error) {
    if (systemCode(error) === "ENOENT") return [];
    const remedy = "Name a folder that you can read with --runs-dir.";
    throw new PortholeError("storage", `Cannot read ${runsDir} (${systemCode(error)}).`, remedy);
  }
}

/** `name` is a run's id or its directory. Without it, the latest run is meant. */
export function findRun(runsDir: string, name: string | undefined): string {
  const id = name ?? runIds(runsDir).findLast((id) => isRun(join(runsDir, id)));
  const directory = id === undefined ? undefined : [resolve(runsDir, id), resolve(id)].find((path) => isRun(path));
  if (directory && name === undefined && isDefault(runsDir)) refuseStranger(directory);
  if (directory) return directory;
  throw new PortholeError(
    "usage",
    name === undefined ? `There are no runs in ${runsDir}.` : `There is no run ${name} in ${runsDir}.`,
    "`porthole runs list` shows the runs, and --runs-dir names another folder.",
  );
}

/**
 * A stranger's checkout can hold what looks like the latest run, with findings, a job and servers of their choosing.
 * Git cannot make a folder private, as porthole does.
 */
function refuseStranger(directory: string): void {
  const { mode, uid } = statSync(directory);
  if (!process.getuid || (uid === process.getuid() && (mode & 0o077) === 0)) return;
  throw new PortholeError(
    "usage",
    `The latest run, ${directory}, is not private to you, so it may be someone else's.`,
    `If you trust it as you would a job file, give its id: ${basename(directory)}`,
  );
}

function isRun(path: string): boolean {
  return existsSync(join(path, MANIFEST_FILE)) || existsSync(join(path, TRACE_FILE));
}
