import { constants, lstatSync, readdirSync, type Stats } from "node:fs";
import { type FileHandle, lstat, open, readdir, realpath, stat } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { messageOf, PortholeError, systemCode } from "../contract/errors.js";
import { Pace } from "../host/pace.js";
import { isUnder } from "../host/paths.js";

interface WalkOptions {
  /** Absolute folders that are never entered, such as the runs directory. */
  exclude?: string[];
  /** Asked about a folder before anything in it. */
  skip?(relative: string, isDirectory: boolean): boolean;
  /** The real paths that a link may lead into. By default, the root. */
  within?: string[];
  maxFiles?: number;
}

export interface FoundFile {
  /** The real path, with no link in it. Open it with `openFound`. */
  path: string;
  /** Where it was found, which differs from `path` if that is a link. */
  place: string;
  /** From the root, joined by "/". When the root is itself a file, its base name. */
  relative: string;
  bytes: number;
  modifiedMs: number;
  executable: boolean;
}

export interface LeftOut {
  relative: string;
  reason: string;
  /** It may hold content that belongs to the input. */
  unreadable: boolean;
}

interface Walk {
  files: FoundFile[];
  leftOut: LeftOut[];
}

const MAX_FILES = 200_000;
const NEVER_ENTERED = [".git", ".porthole"];

/** Lists the regular files under `root` by name. The root may be a link, since the operator named it. */
export async function walk(root: string, options: WalkOptions = {}): Promise<Walk> {
  const top = await realRoot(root);
  const { within = [top], maxFiles = MAX_FILES } = options;
  const excluded = await excludedIn(top, options.exclude);
  const isExcluded = (path: string) => excluded.some((folder) => isUnder(path, folder));
  const pace = new Pace();
  const found: Walk = { files: [], leftOut: [] };
  const leaveOut = (relative: string, reason: string, unreadable = false) => {
    found.leftOut.push({ relative, reason, unreadable });
  };

  function add(path: string, relative: string, stats: Stats, place = path): void {
    const executable = (stats.mode & 0o100) !== 0;
    if (stats.isFile())
      found.files.push({ path, place, relative, bytes: stats.size, modifiedMs: stats.mtimeMs, executable });
    else leaveOut(relative, `${kindOf(stats)}, not a regular file`);
  }

  async function follow(link: string, relative: string): Promise<void> {
    const target = await realpath(link).catch(() => undefined);
    if (target === undefined) return leaveOut(relative, "a broken or looping link");
    const isInside = (input: string) =>
      isUnder(target, input) &&
      !target
        .slice(input.length)
        .split(sep)
        .some((name) => NEVER_ENTERED.includes(name));
    if (!within.some(isInside) || isExcluded(target)) return leaveOut(relative, "a link that leads outside the inputs");
    const stats = await stat(target);
    // Following these would let a few links multiply a tree without end.
    if (stats.isDirectory()) return leaveOut(relative, "a link to a folder that is read under its own name");
    add(target, relative, stats, link);
  }

  async function enter(folder: string, prefix: string): Promise<void> {
    const entries = readdirSync(folder, { withFileTypes: true });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (pace.due) await pace.pause();
      const path = join(folder, entry.name);
      const relative = prefix + entry.name;
      if (
        entry.name === ".porthole" &&
        !(await readdir(path).catch(() => [""])).every((name) => isExcluded(join(path, name)))
      )
        leaveOut(relative, "porthole's own folder; name it to read it");
      if (NEVER_ENTERED.includes(entry.name) || isExcluded(path)) continue;
      if (options.skip?.(relative, entry.isDirectory())) continue;
      try {
        if (entry.isDirectory()) await enter(path, `${relative}/`);
        else if (entry.isSymbolicLink()) await follow(path, relative);
        else add(path, relative, lstatSync(path));
      } catch (error) {
        if (error instanceof PortholeError) throw error;
        leaveOut(relative, whyUnreadable(error, entry.name), true);
      }
      if (found.files.length + found.leftOut.length > maxFiles) {
        throw new PortholeError("input", `${root} holds more than ${maxFiles} files.`, "Name a smaller folder.");
      }
    }
  }

  const stats = await stat(top);
  if (!stats.isDirectory()) add(top, basename(root), stats);
  else {
    await enter(top, "").catch((error: unknown) => {
      if (error instanceof PortholeError) throw error;
      leaveOut(".", whyUnreadable(error), true);
    });
  }
  return found;
}

export function realRoot(root: string): Promise<string> {
  return realpath(root).catch((error: unknown) => {
    const cause =
      systemCode(error) === "ENOENT"
        ? "it does not exist"
        : systemCode(error) === "EACCES"
          ? "permission denied"
          : messageOf(error);
    throw new PortholeError("input", `Cannot read ${root}: ${cause}.`, "Check the path and its permissions.");
  });
}

/** The real paths of the excluded folders. One that holds `top` does not count, since the operator named `top`. */
export async function excludedIn(top: string, exclude: readonly string[] = []): Promise<string[]> {
  const resolved = await Promise.all(exclude.map((path) => realpath(path).catch(() => path)));
  return resolved.filter((folder) => !isUnder(top, folder));
}

/**
 * Opens a real path that `walk` gave, and throws if a link, a FIFO or a device has taken its place since.
 * The caller closes the handle.
 */
export async function openFound(path: string): Promise<FileHandle> {
  const handle = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    // O_NOFOLLOW guards only the last name in the path, so the folders above it are checked too.
    const [opened, real, named] = await Promise.all([handle.stat(), realpath(path), lstat(path)]);
    if (opened.isFile() && real === path && opened.ino === named.ino && opened.dev === named.dev) return handle;
    throw new PortholeError("input", `${path} is no longer a regular file in its place.`, "Restore it, or run again.");
  } catch (error) {
    await handle.close();
    throw error;
  }
}

export function whyUnreadable(error: unknown, name = ""): string {
  if (name.includes("\uFFFD")) return "its name is not valid UTF-8";
  const code = systemCode(error);
  return code === "EACCES" ? "permission denied" : `cannot be read (${code ?? messageOf(error)})`;
}

export function kindOf(stats: Stats): string {
  if (stats.isFIFO()) return "a FIFO";
  return stats.isSocket() ? "a socket" : "a device";
}
