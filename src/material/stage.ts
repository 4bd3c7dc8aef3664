import type { MountedFile } from "../contract/frames.js";
import { mountHash } from "../contract/protocol.js";
import type { Window } from "../contract/slice.js";

const MAX_SEGMENT_CHARS = 100;
const MAX_SEGMENTS = 12;

/** A window, with the name that it has under /slice. */
export interface NamedWindow extends Window {
  name: string;
}

export interface Staging {
  windows: NamedWindow[];
  files: { name: string; bytes: Buffer; executable: boolean }[];
  sha256: string;
}

/**
 * An input's name is never used as a path: each staged name is built anew from safe characters, as close to the
 * input's as they allow, so that a command still finds `package.json`.
 */
export function nameWindows(windows: readonly Window[]): NamedWindow[] {
  const paths = windows.map(({ file }) => file.split("/").filter(Boolean));
  const shared = sharedFolders(paths);
  const names = new Names();
  return windows.map((window, index) => ({ ...window, name: names.take(paths[index]?.slice(shared) ?? []) }));
}

/** Lays windows out as files. */
export function stage(windows: readonly Window[]): Staging {
  const named = nameWindows(windows);
  const files = named.map(({ name, text, binary, executable = false }) => ({
    name,
    bytes: Buffer.from(text, binary ? "latin1" : "utf8"),
    executable,
  }));
  return { windows: named, files, sha256: mountHash(files) };
}

export function mounted({ name, file, start_line, shown, binary = false }: NamedWindow): MountedFile {
  return { name, file, start_line, shown, binary };
}

function sharedFolders(paths: readonly string[][]): number {
  const [first = []] = paths;
  let count = 0;
  while (paths.length > 0 && paths.every((path) => path.length > count + 1 && path[count] === first[count])) count++;
  return count;
}

/** Hands out names that differ even where the file system ignores case. */
class Names {
  readonly #files = new Set<string>();
  readonly #folders = new Set<string>();

  take(path: readonly string[]): string {
    const segments = (path.length > 0 ? path.slice(-MAX_SEGMENTS) : ["input"]).map(safeSegment);
    return segments.reduce((parent, segment, index) => {
      const isFile = index === segments.length - 1;
      let name = `${parent}${segment}`;
      for (let copy = 2; this.#clashes(name, isFile); copy++) name = `${parent}${copy}-${segment}`;
      (isFile ? this.#files : this.#folders).add(name.toLowerCase());
      return isFile ? name : `${name}/`;
    }, "");
  }

  #clashes(name: string, isFile: boolean): boolean {
    return this.#files.has(name.toLowerCase()) || (isFile && this.#folders.has(name.toLowerCase()));
  }
}

function safeSegment(segment: string): string {
  return segment
    .slice(-MAX_SEGMENT_CHARS)
    .replace(/[^\w.@+-]/g, "_")
    .replace(/^(-|\.(?=\.))|\.$/g, "_");
}
