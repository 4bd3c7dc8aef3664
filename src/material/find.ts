import { existsSync } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { posix, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { PortholeError } from "../contract/errors.js";
import type { Unread } from "../contract/slice.js";
import { isUnder } from "../host/paths.js";
import { type FoundFile, walk } from "./walk.js";

export const STDIN = "-";

export interface NamedFile extends FoundFile {
  /** Its name in reports. */
  file: string;
}

/** A file or folder that the operator named, or the fixed start of a glob and the rest of it. */
export interface Root {
  path: string;
  glob?: string;
}

interface FindOptions {
  cwd: string;
  exclude?: string[];
  /** Makes the test for what to pass over in one folder. `name` is that folder's name in reports. */
  skipIn(folder: string, name: string): (relative: string, isDirectory: boolean) => boolean;
}

/** A name that exists is never taken as a glob, so `[id].ts` means that file. */
export function rootOf(input: string, cwd: string): Root {
  const path = resolve(cwd, input);
  const { isGlob, base, glob, negated } = picomatch.scan(input, { unescape: true });
  return isGlob && !negated && !existsSync(path) ? { path: resolve(cwd, base), glob } : { path };
}

/** Lists each file under the roots once, under a name that no other file has. */
export async function findFiles(
  roots: Root[],
  options: FindOptions,
): Promise<{ files: NamedFile[]; unread: Unread[] }> {
  const within = await Promise.all(roots.map(({ path }) => realpath(path).catch(() => path)));
  const files = new Map<string, NamedFile>();
  const unread = new Map<string, Unread>();
  const names = rootNames(roots, options.cwd);

  for (const { path, glob } of roots) {
    const name = names.get(path) ?? path;
    const isFolder = (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
    const isSkipped = options.skipIn(path, name);
    const isOutside = outsideGlob(glob);
    const found = await walk(path, {
      exclude: options.exclude,
      // A glob names only what it matches, so a link may not lead to the rest of its folder.
      within: within.filter((_, index) => roots[index]?.glob === undefined),
      skip: (entry, isDirectory) => isOutside(entry, isDirectory) || isSkipped(entry, isDirectory),
    });
    if (glob !== undefined && found.files.length + found.leftOut.length === 0) {
      const remedy = "Check the pattern, and whether an ignore rule covers the files.";
      throw new PortholeError("input", `No file matches ${posix.join(name, glob)}.`, remedy);
    }
    const nameOf = (entry: string) => (isFolder ? posix.join(name, entry) : name);
    for (const entry of found.files) {
      const file = nameOf(entry.relative);
      if (!files.has(file)) files.set(file, { ...entry, file });
    }
    for (const { relative: entry, reason, unreadable } of found.leftOut) {
      unread.set(nameOf(entry), { file: nameOf(entry), reason, ...(unreadable && { required: true }) });
    }
  }
  return { files: [...files.values()], unread: [...unread.values()].filter(({ file }) => !files.has(file)) };
}

/** A root inside `cwd` is named from there. Any other goes by its last name, or by as many as make it distinct. */
export function rootNames(roots: Root[], cwd: string): Map<string, string> {
  const names = new Map<string, string>();
  const paths = [...new Set(roots.map(({ path }) => path))].sort((a, b) => a.length - b.length);
  for (const path of paths.filter((path) => isUnder(path, cwd))) names.set(path, pathFrom(cwd, path));
  const clashes = (name: string) =>
    [...names.values()].some((other) =>
      other === "."
        ? existsSync(resolve(cwd, name))
        : `${other}/`.startsWith(`${name}/`) || name.startsWith(`${other}/`),
    );

  for (const path of paths.filter((path) => !names.has(path))) {
    const [outer, outerName] = [...names].find(([other]) => isUnder(path, other)) ?? [];
    const parts = path.split(sep);
    const candidates = parts.map((_, index) => parts.slice(-1 - index).join("/"));
    const name = outer && outerName && posix.join(outerName, pathFrom(outer, path));
    names.set(path, name ?? candidates.find((candidate) => !clashes(candidate)) ?? path);
  }
  return names;
}

/** Joined by "/", and "." for the folder itself. */
export function pathFrom(folder: string, path: string): string {
  return relative(folder, path).split(sep).join("/") || ".";
}

/** A glob covers what it matches, all that is in a folder that it matches, and the folders on the way there. */
export function outsideGlob(glob: string | undefined): (entry: string, isDirectory: boolean) => boolean {
  if (glob === undefined) return () => false;
  const matches = picomatch(glob.replace(/\/$/, ""), { dot: true });
  const depth = glob.includes("**") ? Number.POSITIVE_INFINITY : glob.split("/").length;
  return (entry, isDirectory) => {
    const parts = entry.split("/");
    if (isDirectory && parts.length < depth) return false;
    return !parts.some((_, at) => matches(parts.slice(0, at + 1).join("/")));
  };
}

/** A list of names that is short enough for a note. */
export function someOf(names: string[]): string {
  return names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
}
