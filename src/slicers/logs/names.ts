import { sep } from "node:path";

/** Names each path by its last `depth` parts, and by more only where two would otherwise share a name. */
export function uniqueNames(files: readonly { path: string; depth: number }[]): string[] {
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
    if (taken.has(item.file)) item.file = `${item.file} (${taken.size + 1})`;
    taken.add(item.file);
  }
}

/** The name that a log shares with its rotated parts: `api.log` for `api.log.2.gz` and `api-2026-01-31.log`. */
export function familyOf(file: string): string {
  return file
    .replace(/\.gz$/, "")
    .replace(/(?<=\.[a-z]+|log|messages)\.\d{1,3}$/, "")
    .replace(/[-._]20\d\d-?[01]\d-?[0-3]\d(?:[-_T][\d-]{2,12})?/, "");
}
