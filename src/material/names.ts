// Files' names in reports. They are part of fingerprints and stored runs, so a file's name must never change.
import { existsSync } from "node:fs";
import { posix, relative, resolve, sep } from "node:path";
import { isUnder } from "../host/paths.js";

/** A root inside `cwd` is named from there. Any other goes by its last name, or by as many as make it distinct. */
export function rootNames(roots: readonly { path: string }[], cwd: string): Map<string, string> {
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

/** Names each path by its last `depth` parts, and by more only where two would otherwise share a name. */
export function shortNames(files: readonly { path: string; depth: number }[]): string[] {
  const drafts = files.map(({ path, depth }) => ({ parts: path.split(sep).filter(Boolean), depth }));
  const nameOf = ({ parts, depth }: (typeof drafts)[number]): string => parts.slice(-depth).join("/");
  for (;;) {
    const uses = new Map<string, number>();
    for (const name of drafts.map(nameOf)) uses.set(name, (uses.get(name) ?? 0) + 1);
    const clashing = drafts.filter((draft) => uses.get(nameOf(draft)) !== 1 && draft.depth < draft.parts.length);
    if (clashing.length === 0) return drafts.map(nameOf);
    for (const draft of clashing) draft.depth++;
  }
}

/** Numbers the names that still repeat, as those of pipes and of archive entries can. */
export function numberRepeats(named: readonly { file: string }[]): void {
  const taken = new Set<string>();
  for (const item of named) {
    item.file = freeName(item.file, taken);
    taken.add(item.file);
  }
}

/** `name` itself, or with a number after it if it is taken. The numbered form may be someone's own name too. */
export function freeName(name: string, taken: { size: number; has(name: string): boolean }): string {
  let free = name;
  for (let number = taken.size + 1; taken.has(free); number++) free = `${name} (${number})`;
  return free;
}

/** A list of names that is short enough for a note. */
export function someOf(names: string[]): string {
  return names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
}
