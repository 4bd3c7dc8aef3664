import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import type { Readable } from "node:stream";
import { PortholeError } from "../../../contract/errors.js";
import type { Input, Unread } from "../../../contract/slice.js";
import { findFiles, type Root, STDIN } from "../../../material/find.js";
import { numberRepeats } from "../../../material/names.js";
import { membersOf } from "./archives.js";
import { MAX_FILES } from "./limits.js";
import { causeOf, fileSource, NotText, type Source } from "./source.js";
import { spool } from "./spool.js";

export interface Found {
  sources: Source[];
  unread: Unread[];
}

interface FindOptions {
  cwd?: string;
  stdin?: Readable;
  exclude?: string[];
  signal?: AbortSignal;
}

/** Lists the logs in files, folders, archives and pipes, each once and under a name of its own. */
export async function findSources(roots: readonly Root[], options: FindOptions): Promise<Found> {
  const { exclude, signal, cwd = process.cwd() } = options;
  const pipes: Source[] = [];
  const onDisk: Root[] = [];
  for (const root of roots) {
    const { path } = root;
    if (path === STDIN) pipes.push(await spool("stdin", options.stdin ?? process.stdin, signal));
    else if (await isPipe(path)) pipes.push(await spool(basename(path), createReadStream(path), signal));
    else onDisk.push(root);
  }
  const { files, unread } = await findFiles(onDisk, { cwd, exclude, maxFiles: MAX_FILES, shortNames: true });
  const stored = files.map(({ file, path, bytes, modifiedMs }) => fileSource(file, path, bytes, modifiedMs));
  const sources: Source[] = [];
  for (const source of [...stored, ...pipes]) {
    signal?.throwIfAborted();
    try {
      const members = await membersOf(source, signal);
      sources.push(...members.sources);
      if (members.damage) unread.push({ file: source.file, reason: members.damage, required: true });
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

async function isPipe(path: string): Promise<boolean> {
  const stats = await stat(path).catch((error) => refuse(path, error));
  return stats.isFIFO() || path === "/dev/stdin";
}

/** The source of a stored input, up to the size that it had then. */
export async function reopen({ file, path, member, bytes }: Input): Promise<Source> {
  if (path === undefined) {
    throw new PortholeError("input", `${file} came from a pipe and is gone.`, "Save the log to a file and run again.");
  }
  const { size, mtimeMs } = await stat(path).catch((error) => refuse(path, error));
  if (member === undefined) return fileSource(file, path, bytes, mtimeMs);
  const { sources } = await membersOf(fileSource(file, path, size, mtimeMs)).catch((error) => refuse(path, error));
  return sources.find((entry) => entry.member === member) ?? refuse(path, `it no longer holds ${file}`);
}

const LOG_NAME =
  /(?:\.(?:log|txt|out|err|jsonl?|ndjson|csv|etl|evtx?)|(?:^|\/)(?:syslog|messages))(?:[.-]\d+)?(?:\.\w{2,4})?$/i;

/** A picture or a core dump among the logs is passed over. A log that cannot be read could hide a failure. */
export function unreadable(file: string, error: unknown): Unread {
  const required = !(error instanceof NotText) || LOG_NAME.test(file);
  return { file, reason: causeOf(error), ...(required && { required }) };
}

export function refuse(path: string, error: unknown): never {
  throw new PortholeError("input", `Cannot read ${path}: ${causeOf(error)}.`, "Check the path and its permissions.");
}
