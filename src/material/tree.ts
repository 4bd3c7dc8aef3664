// Lists an exact tree. Unlike the finder, it keeps .git, links and empty folders, and heeds no ignore file.
import { accessSync, constants, lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { open } from "node:fs/promises";
import { posix, relative, sep } from "node:path";
import { PortholeError, systemCode } from "../contract/errors.js";
import type { Unread } from "../contract/slice.js";
import type { ListedEntry, ListedFile, Tree, TreeRef } from "../contract/tree.js";
import { fsPath, pathText } from "../contract/tree-stream.js";
import { Pace } from "../host/pace.js";
import { objectFormatAt } from "./git-folder.js";
import { withGitFolders } from "./git-graft.js";
import { excludedIn, kindOf, realRoot, whyUnreadable } from "./walk.js";

const MAX_ENTRIES = 500_000;
const PAGE_BYTES = 4096;
/** The kernel's own record of a name, which counts as the container's memory. */
const ENTRY_BYTES = 1024;

interface TreeOptions {
  /** Absolute folders that are never part of a tree, such as the runs directory. */
  exclude?: string[];
  /** Patterns as in .gitignore, matched against names in reports. */
  ignore?: string[];
}

/** Follows no link. A linked worktree or a submodule gets its git folder, so that git works in a copy of the tree. */
export async function listTree(ref: TreeRef, options: TreeOptions = {}): Promise<Tree> {
  const tree = await withGitFolders(await listFolder(ref, options), ref, listFolder);
  return { ...tree, object_format: objectFormatAt(ref.path) };
}

async function listFolder(ref: TreeRef, options: TreeOptions = {}): Promise<Tree> {
  const top = await realRoot(ref.path);
  if (top !== ref.path || !lstatSync(top).isDirectory()) {
    throw new PortholeError("input", `${ref.path} is no longer a folder in its place.`, "Restore it, or run again.");
  }
  const excluded = new Set(
    (await excludedIn(top, options.exclude)).map((path) => relative(top, path).replaceAll(sep, "/")),
  );
  const isIgnored = await ignoreTest(ref.name, options.ignore);
  const partial = partialFolders(ref.only);
  const sourceOf = (path: string) => (top.endsWith(sep) ? top : top + sep) + path;
  const entries: ListedEntry[] = [];
  const leftOut: Unread[] = [];
  const pace = new Pace();

  /** The paths of what the tree has in a folder. */
  function pathsIn(folder: string): string[] {
    const paths = partial.get(folder) ?? namesIn(sourceOf(folder)).map((name) => (folder ? `${folder}/${name}` : name));
    return [...paths].filter((path) => !excluded.has(path)).sort();
  }

  /** Lists one entry, and gives the paths of what is in it. */
  function visit(path: string, isNamed: boolean): string[] {
    const source = sourceOf(path);
    const stats = lstatSync(fsPath(source));
    if (!isNamed && isIgnored(path, stats.isDirectory())) return [];
    const [mode, modified_ms] = [stats.mode & 0o777, stats.mtimeMs];
    if (stats.isDirectory()) {
      const inside = pathsIn(path);
      if (inside.length > 0 || posix.basename(path) !== ".porthole")
        entries.push({ path, kind: "folder", mode, modified_ms });
      return inside;
    }
    if (stats.isSymbolicLink()) {
      entries.push({ path, kind: "link", target: pathText(readlinkSync(fsPath(source), "buffer")), modified_ms });
    } else if (stats.isFile()) {
      if (!isOwnAndReadable(stats)) accessSync(fsPath(source), constants.R_OK);
      entries.push({ path, kind: "file", mode, bytes: stats.size, modified_ms, source });
    } else leftOut.push({ file: posix.join(ref.name, path), reason: `${kindOf(stats)}, not a regular file` });
    return [];
  }

  async function enter(folder: string, paths: string[]): Promise<void> {
    const areNamed = partial.has(folder);
    for (const path of paths) {
      if (pace.due) await pace.pause();
      let inside: string[] = [];
      try {
        inside = visit(path, areNamed);
      } catch (error) {
        leftOut.push(unreadable(posix.join(ref.name, path), error, areNamed));
      }
      if (entries.length + leftOut.length > MAX_ENTRIES) {
        const message = `${top} holds more than ${MAX_ENTRIES} files and folders.`;
        throw new PortholeError("input", message, "Name a smaller folder.");
      }
      if (inside.length > 0) await enter(path, inside);
    }
  }

  try {
    await enter("", pathsIn(""));
  } catch (cause) {
    if (!systemCode(cause) || cause instanceof PortholeError) throw cause;
    const message = `Cannot read ${top}: ${whyUnreadable(cause)}.`;
    throw new PortholeError("input", message, "Check the folder's permissions.", { cause });
  }
  return { name: ref.name, entries, left_out: leftOut };
}

/** A file that is removed while its folder is read, such as a lock, is no loss unless it was named. */
export function unreadable(file: string, error: unknown, isNamed = false): Unread {
  if (systemCode(error) !== "ENOENT") return { file, reason: whyUnreadable(error), required: true };
  return { file, reason: "it is no longer there", ...(isNamed && { required: true }) };
}

/** What the tree takes in a tmpfs, which hands out whole pages. */
export function treeBytes({ entries }: Tree): number {
  return entries.reduce((sum, entry) => {
    const bytes = entry.kind === "file" ? entry.bytes : entry.kind === "link" ? 1 : 0;
    return sum + ENTRY_BYTES + Math.ceil(bytes / PAGE_BYTES) * PAGE_BYTES;
  }, 0);
}

export async function* bytesOf({ source, offset: start = 0, bytes }: ListedFile): AsyncGenerator<Buffer> {
  if (typeof source !== "string") yield source;
  else if (bytes > 0) {
    const handle = await open(fsPath(source), constants.O_RDONLY | constants.O_NOFOLLOW);
    yield* handle.createReadStream({ start, end: start + bytes - 1 });
  }
}

function namesIn(folder: string): string[] {
  const names = readdirSync(fsPath(folder));
  if (!names.some((name) => name.includes("\uFFFD"))) return names;
  return readdirSync(fsPath(folder), "buffer").map(pathText);
}

/** For each folder of which the tree has only a part, the paths of that part. */
function partialFolders(only: readonly string[] | undefined): Map<string, Set<string>> {
  const folders = new Map<string, Set<string>>(only && [["", new Set()]]);
  for (const path of only ?? []) {
    let folder = "";
    for (const name of path.split("/")) {
      if (["", ".", ".."].includes(name)) {
        throw new PortholeError("input", `${JSON.stringify(path)} is not a path within a tree.`, "Start a new run.");
      }
      const inside = folder ? `${folder}/${name}` : name;
      folders.set(folder, (folders.get(folder) ?? new Set<string>()).add(inside));
      folder = inside;
    }
  }
  for (const path of only ?? []) folders.delete(path);
  for (const folder of folders.keys()) {
    if (folder && !folders.has(folder.slice(0, Math.max(0, folder.lastIndexOf("/"))))) folders.delete(folder);
  }
  return folders;
}

async function ignoreTest(
  name: string,
  patterns: string[] = [],
): Promise<(path: string, isFolder: boolean) => boolean> {
  if (patterns.length === 0) return () => false;
  const rules = (await import("./ignore-rules.js")).rulesOf(patterns);
  return (path, isFolder) => rules.ignores(posix.join(name, path) + (isFolder ? "/" : ""));
}

const USER = process.geteuid?.();

function isOwnAndReadable({ uid, mode }: Stats): boolean {
  return uid === USER && (mode & 0o400) !== 0;
}
