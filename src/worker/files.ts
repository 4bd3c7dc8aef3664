// Reads and writes files for the lead, beside commands that may be hostile. Those can swap any name at any time: for a
// named pipe that never answers, or for a link to the worker's own line to the lead. So a path is never trusted. What
// counts is what was opened, without waiting, and which device it lies on.
import { randomBytes } from "node:crypto";
import {
  closeSync,
  constants,
  createReadStream,
  createWriteStream,
  fchmodSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { systemCode } from "../contract/errors.js";
import { MAX_FILE_BYTES, WORKSPACE } from "../contract/protocol.js";

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, O_NOATIME } = constants;

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  ENOTDIR: "a part of its path is not a folder",
  EEXIST: "a part of its path is not a folder",
  EACCES: "its mode, or its folder's, forbids that",
  ELOOP: "its links lead in a circle",
  ENAMETOOLONG: "its name is too long",
  ENOSPC: "the room for new files is used up",
};

/** Opens a regular file on one of `devices`, and leaves its times alone. */
export function openRegular(path: string | Buffer, devices: readonly number[]): { fd: number; stats: Stats } {
  const fd = openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOATIME);
  const stats = fstatSync(fd);
  if (stats.isFile() && devices.includes(stats.dev)) return { fd, stats };
  closeSync(fd);
  throw notAFile(stats);
}

export function sendFile(path: string, folders: readonly string[], to: Writable): Promise<void> {
  return inPlainWords(async () => {
    const devices = folders.map((folder) => statSync(folder).dev);
    const { fd, stats } = openRegular(within(folders, realpathSync(resolve(WORKSPACE, path))), devices);
    const content = createReadStream("", { fd, end: MAX_FILE_BYTES - 1 });
    if (stats.size <= MAX_FILE_BYTES) return pipeline(content, to);
    content.destroy();
    throw new Error(`it is larger than ${MAX_FILE_BYTES / 2 ** 30} GB`);
  });
}

/** The file is replaced whole or not at all, and keeps its mode. Folders are made as needed. */
export function receiveFile(
  { path, bytes, mode }: { path: string; bytes: number; mode?: number },
  folders: readonly string[],
  from: Readable,
): Promise<void> {
  return inPlainWords(async () => {
    const target = within(folders, realPathToBe(resolve(WORKSPACE, path)));
    const before = lstatSync(target, { throwIfNoEntry: false });
    if (before && !before.isFile()) throw notAFile(before);
    mkdirSync(dirname(target), { recursive: true });
    const draft = join(dirname(target), `.porthole-${randomBytes(8).toString("hex")}`);
    try {
      const fd = openSync(draft, "wx");
      fchmodSync(fd, mode ?? before?.mode ?? 0o644);
      const file = createWriteStream("", { fd });
      await pipeline(from, file);
      if (file.bytesWritten !== bytes) throw new Error("its content was cut short");
      renameSync(draft, target);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}

/** The real path of something that need not exist yet. */
function realPathToBe(path: string): string {
  const isThere = lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  return isThere ? realpathSync(path) : join(realPathToBe(dirname(path)), basename(path));
}

function within(folders: readonly string[], realPath: string): string {
  if (folders.some((folder) => `${realPath}/`.startsWith(`${folder}/`))) return realPath;
  throw new Error(`it leads outside ${folders.join(", ")}`);
}

function notAFile(stats: Stats): Error {
  return new Error(stats.isDirectory() ? "it is a folder" : "it is not a regular file");
}

async function inPlainWords(work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    const reason = REASONS[systemCode(error) ?? ""];
    throw reason ? new Error(reason) : error;
  }
}
