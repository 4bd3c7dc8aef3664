import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import type { ListedEntry } from "../../contract/tree.js";
import { bytesOf } from "../../material/tree.js";
import { isCode, isInstalled, isLitter } from "./file-kinds.js";

const MAX_FILE_BYTES = 2 ** 20;
const MAX_BYTES = 128 * 2 ** 20;

/** The project's own text files, by path. */
export type Sources = ReadonlyMap<string, string>;

/** Code comes first, and then the smallest files, until the limit is reached. */
export async function readSources(entries: Iterable<ListedEntry>): Promise<Sources> {
  const files = [...entries]
    .filter((entry) => entry.kind === "file")
    .filter(({ path }) => !isInstalled(path) && !isLitter(path) && !/(^|\/)\.git\//.test(path))
    .sort((a, b) => Number(isCode(b.path)) - Number(isCode(a.path)) || a.bytes - b.bytes);
  const sources = new Map<string, string>();
  let room = MAX_BYTES;
  for (const file of files) {
    if (file.bytes > Math.min(room, MAX_FILE_BYTES)) continue;
    room -= file.bytes;
    const text = await textOf(file);
    if (text !== undefined) sources.set(file.path, text);
  }
  return sources;
}

/** Undefined for a folder, a link, and a file that is not text. */
export async function textOf(entry: ListedEntry | undefined): Promise<string | undefined> {
  if (entry?.kind !== "file") return undefined;
  const bytes = await buffer(bytesOf(entry));
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

export function linesIn(text: string): string[] {
  return text.replace(/^\ufeff/, "").split(/\r?\n/);
}

export interface Frame {
  path: string;
  /** Counted from 0. */
  line: number;
}

const PLACE = /File "([^"\n]{1,300})", line (\d+)|(?<![\w@./-])([\w@./-]{1,300}\.\w{1,5})[:(](\d+)/g;

/** The places in the project that a check's output names, in its order. */
export function framesIn(output: string, sources: Sources): Frame[] {
  const byName = new Map<string, string | undefined>();
  for (const path of sources.keys())
    byName.set(posix.basename(path), byName.has(posix.basename(path)) ? undefined : path);
  const paths = new Map<string, string | undefined>();
  const resolve = (named: string) => {
    const path = posix.normalize(named).replace(/^\/workspace\//, "");
    if (sources.has(path)) return path;
    // A runner in a folder below names files from there, and Go and Java give only the file's own name.
    if (!path.includes("/")) return byName.get(path);
    return path.startsWith("/") ? undefined : [...sources.keys()].find((known) => known.endsWith(`/${path}`));
  };
  return [...stripVTControlCharacters(output).matchAll(PLACE)].flatMap(([, quoted, quotedLine, bare, bareLine]) => {
    const named = quoted ?? bare ?? "";
    if (!paths.has(named)) paths.set(named, resolve(named));
    const path = paths.get(named);
    return path ? { path, line: Number(quotedLine ?? bareLine) - 1 } : [];
  });
}
