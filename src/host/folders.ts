import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, systemCode } from "../contract/errors.js";

const CAUSES: Record<string, string> = {
  EROFS: "the file system is read-only",
  EACCES: "permission denied",
  EPERM: "permission denied",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk is full",
  ENOTDIR: "a part of the path is a file, not a folder",
};

/**
 * Makes a folder and those above it, and tells whether it was missing.
 * Node's own `recursive` would report a read-only file system as ENOENT.
 */
export function makeFolders(path: string, mode?: number): boolean {
  if (!existsSync(dirname(path))) makeFolders(dirname(path), mode);
  try {
    mkdirSync(path, { mode });
    return true;
  } catch (error) {
    if (!existsSync(`${path}/`)) throw error;
    return false;
  }
}

export function whyUnwritable(error: unknown): string {
  return CAUSES[systemCode(error) ?? ""] ?? messageOf(error);
}

/** Removes the files that were used longest ago, down to the limits. */
export function trimFolder(folder: string, limits: { entries: number; bytes: number }): void {
  const files = readdirSync(folder).map((name) => ({ path: join(folder, name), stat: statSync(join(folder, name)) }));
  let bytes = 0;
  for (const [index, { path, stat }] of files.sort((a, b) => b.stat.mtimeMs - a.stat.mtimeMs).entries()) {
    bytes += stat.size;
    if (index >= limits.entries || bytes > limits.bytes) rmSync(path, { force: true });
  }
}
