// Finds the files that the operator named, for every slicer.
import { existsSync } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import picomatch from "picomatch";
import { PortholeError } from "../contract/errors.js";
import type { Unread } from "../contract/slice.js";
import { rootNames, shortNames } from "./names.js";
import { type FoundFile, type LeftOut, walk } from "./walk.js";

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
  /** For each root. */
  maxFiles?: number;
  /** Makes the test for what to pass over in one folder. `name` is that folder's name in reports. */
  skipIn?(folder: string, name: string): (relative: string, isDirectory: boolean) => boolean;
  /**
   * Leaves the root's own name out of its files' names, and lists a file once however many links lead to it. That
   * lets a log keep its name from one download to the next, and match its baseline's.
   */
  shortNames?: boolean;
}

interface Found {
  files: NamedFile[];
  unread: Unread[];
}

/** Something that a walk came to, and the root that it started from. */
type Under<Entry> = { entry: Entry; root: Root & { name: string; isFolder: boolean } };

/** A name that exists is never taken as a glob, so `[id].ts` means that file. */
export function rootOf(input: string, cwd: string): Root {
  const path = resolve(cwd, input);
  const { isGlob, base, glob, negated } = picomatch.scan(input, { unescape: true });
  return isGlob && !negated && !existsSync(path) ? { path: resolve(cwd, base), glob } : { path };
}

/** Lists each file under the roots once, under a name that no other file has. */
export async function findFiles(roots: readonly Root[], options: FindOptions): Promise<Found> {
  const { exclude, maxFiles } = options;
  // A glob names only what it matches, so a link may not lead to the rest of its folder.
  const named = roots.filter(({ glob }) => glob === undefined);
  const within = await Promise.all(named.map(({ path }) => realpath(path).catch(() => path)));
  const names = rootNames(roots, options.cwd);
  const files: Under<FoundFile>[] = [];
  const leftOut: Under<LeftOut>[] = [];

  for (const { path, glob } of roots) {
    const name = names.get(path) ?? path;
    const isSkipped = options.skipIn?.(path, name) ?? (() => false);
    const isOutside = outsideGlob(glob);
    const skip = (entry: string, isDirectory: boolean) =>
      isOutside(entry, isDirectory) || isSkipped(entry, isDirectory);
    const found = await walk(path, { exclude, within, maxFiles, skip });
    if (glob !== undefined && found.files.length + found.leftOut.length === 0) {
      const remedy = "Check the pattern, and whether an ignore rule covers the files.";
      throw new PortholeError("input", `No file matches ${posix.join(name, glob)}.`, remedy);
    }
    const root = { path, glob, name, isFolder: (await stat(path)).isDirectory() };
    for (const entry of found.files) files.push({ entry, root });
    for (const entry of found.leftOut) leftOut.push({ entry, root });
  }
  return options.shortNames ? withShortNames(files, leftOut) : withFullNames(files, leftOut);
}

function withFullNames(found: Under<FoundFile>[], leftOut: Under<LeftOut>[]): Found {
  const nameOf = ({ root, entry }: Under<{ relative: string }>) =>
    root.isFolder ? posix.join(root.name, entry.relative) : root.name;
  const files = new Map<string, NamedFile>();
  for (const each of found) {
    const file = nameOf(each);
    if (!files.has(file)) files.set(file, { ...each.entry, file });
  }
  const unread = new Map(leftOut.map((each) => [nameOf(each), unreadOf(nameOf(each), each.entry)]));
  return { files: [...files.values()], unread: [...unread.values()].filter(({ file }) => !files.has(file)) };
}

function withShortNames(found: Under<FoundFile>[], leftOut: Under<LeftOut>[]): Found {
  const draftOf = ({ root, entry }: Under<{ relative: string }>) => ({
    path: root.isFolder ? join(root.path, entry.relative) : root.path,
    depth: root.glob === undefined ? entry.relative.split("/").length : 1,
  });
  const distinct = new Map<string, Under<FoundFile>>();
  for (const each of found)
    if (!each.root.isFolder || !distinct.has(each.entry.path)) distinct.set(each.entry.path, each);
  const files = [...distinct.values()];
  const names = shortNames(files.map(draftOf));
  // What is left out gives way to the files' names, and has no bearing on them.
  const otherNames = leftOut.length > 0 ? shortNames([...leftOut, ...files].map(draftOf)) : [];
  return {
    files: files.map(({ entry }, index) => ({ ...entry, file: names[index] ?? entry.path })),
    unread: leftOut.map(({ entry }, index) => unreadOf(otherNames[index] ?? entry.relative, entry)),
  };
}

function unreadOf(file: string, { reason, unreadable }: LeftOut): Unread {
  return { file, reason, ...(unreadable && { required: true }) };
}

/** A glob covers what it matches, all that is in a folder that it matches, and the folders on the way there. */
function outsideGlob(glob: string | undefined): (entry: string, isDirectory: boolean) => boolean {
  if (glob === undefined) return () => false;
  const matches = picomatch(glob.replace(/\/$/, ""), { dot: true });
  const depth = glob.includes("**") ? Number.POSITIVE_INFINITY : glob.split("/").length;
  return (entry, isDirectory) => {
    const parts = entry.split("/");
    if (isDirectory && parts.length < depth) return false;
    return !parts.some((_, at) => matches(parts.slice(0, at + 1).join("/")));
  };
}
