import { createReadStream } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Readable } from "node:stream";
import { messageOf, PortholeError, systemCode } from "../../contract/errors.js";
import type { Input, Unread } from "../../contract/slice.js";
import { outsideGlob, type Root, STDIN } from "../../material/find.js";
import { walk } from "../../material/walk.js";
import { MAX_FILES } from "./limits.js";
import { numberRepeats, uniqueNames } from "./names.js";
import { fileSource, NotText, type Source } from "./source.js";
import { spool } from "./spool.js";
import { isZip, zipEntries } from "./zip.js";

export interface Found {
  sources: Source[];
  unread: Unread[];
}

interface FindOptions {
  stdin?: Readable;
  exclude?: string[];
  signal?: AbortSignal;
}

/** Lists the logs in files, folders, archives and pipes, each once and under a name of its own. */
export async function findSources(roots: readonly Root[], options: FindOptions): Promise<Found> {
  const { exclude, signal } = options;
  const unread: Unread[] = [];
  const pipes: Source[] = [];
  const files = new Map<string, { path: string; depth: number; bytes: number }>();
  // A glob names only what it matches, so a link may not lead to the rest of its folder.
  const named = roots.filter(({ path, glob }) => path !== STDIN && glob === undefined);
  const within = await Promise.all(named.map(({ path }) => realpath(path).catch(() => path)));
  for (const { path, glob } of roots) {
    const stats = path === STDIN ? undefined : await stat(path).catch((error) => refuse(path, error));
    if (!stats) pipes.push(await spool("stdin", options.stdin ?? process.stdin, signal));
    else if (stats.isFIFO() || path === "/dev/stdin")
      pipes.push(await spool(basename(path), createReadStream(path), signal));
    else if (stats.isFile()) files.set(await realpath(path), { path, depth: 1, bytes: stats.size });
    else {
      const found = await walk(path, { exclude, within, maxFiles: MAX_FILES, skip: outsideGlob(glob) });
      if (glob && found.files.length + found.leftOut.length === 0) refuse(join(path, glob), "no file matches it");
      for (const { path: real, relative, bytes } of found.files) {
        const depth = glob ? 1 : relative.split("/").length;
        if (!files.has(real)) files.set(real, { path: join(path, relative), depth, bytes });
      }
      for (const { relative, reason, unreadable } of found.leftOut) {
        unread.push({ file: relative, reason, ...(unreadable && { required: true }) });
      }
    }
  }
  const names = uniqueNames([...files.values()]);
  const stored = [...files].map(async ([real, { bytes }], index) => {
    const modifiedMs = (await stat(real).catch(() => undefined))?.mtimeMs ?? Date.now();
    return fileSource(names[index] ?? real, real, bytes, modifiedMs);
  });
  const sources: Source[] = [];
  for (const source of [...(await Promise.all(stored)), ...pipes]) {
    signal?.throwIfAborted();
    try {
      sources.push(...((await isZip(source)) ? await zipEntries(source) : [source]));
    } catch (error) {
      unread.push(unreadable(source.file, error));
    }
    if (sources.length > MAX_FILES) {
      throw new PortholeError("input", `The inputs hold more than ${MAX_FILES} files.`, "Name fewer logs.");
    }
  }
  numberRepeats(sources);
  return { sources, unread };
}

/** The source of a stored input, up to the size that it had then. */
export async function reopen({ file, path, member, bytes }: Input): Promise<Source> {
  if (path === undefined) {
    throw new PortholeError("input", `${file} came from a pipe and is gone.`, "Save the log to a file and run again.");
  }
  const { size, mtimeMs } = await stat(path).catch((error) => refuse(path, error));
  if (member === undefined) return fileSource(file, path, bytes, mtimeMs);
  const entries = await zipEntries(fileSource(file, path, size, mtimeMs)).catch((error) => refuse(path, error));
  return entries.find((entry) => entry.member === member) ?? refuse(path, `it no longer holds ${file}`);
}

export function unreadable(file: string, error: unknown): Unread {
  return { file, reason: causeOf(error), ...(!(error instanceof NotText) && { required: true }) };
}

export function refuse(path: string, error: unknown): never {
  throw new PortholeError("input", `Cannot read ${path}: ${causeOf(error)}.`, "Check the path and its permissions.");
}

function causeOf(error: unknown): string {
  const code = systemCode(error);
  if (code === "ENOENT") return "it does not exist";
  if (code === "EACCES") return "permission denied";
  return code?.startsWith("Z_") ? `its compressed data is damaged (${messageOf(error)})` : messageOf(error);
}
