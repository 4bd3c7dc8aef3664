// Lays a worker's changes over the base, in memory, and keeps those that leave a sound tree.
import type { Change } from "../../contract/tree.js";
import { type ReadLink, unsafeLinks } from "./links.js";
import { folded, isInGit, parentOf } from "./names.js";
import { asLeaf, byPath, type Entry, type Refusal, type Returned } from "./returned.js";

/** What each path is said to hold now, which is nothing if it was deleted. The paths have been checked. */
export type Proposal = Map<string, Entry | undefined>;

type Entries = ReadonlyMap<string, Entry>;

export function applyChanges(before: Entries, proposal: Proposal): Pick<Returned, "changes" | "refused" | "after"> {
  const after = new Map(before);
  const refused = remove(after, proposal);
  const kept = new Map(after);
  const oldLinks = [...kept.values()].filter(({ kind, path }) => kind === "link" && !proposal.has(path));
  const linkNames = new Set(oldLinks.map(({ path }) => folded(path)));

  for (const [path, entry] of proposal) {
    if (!entry) continue;
    const parent = parentOf(path);
    if (parent !== "" && after.get(parent)?.kind !== "folder") {
      refused.push({ path, reason: "the path leads through something that is not a folder" });
    } else if (!kept.has(path) && linkNames.has(folded(path))) {
      refused.push({ path, reason: "a link has nearly the same name" });
    } else if (after.get(path)?.kind !== "folder") after.set(path, entry);
    else if (entry.kind !== "folder") refused.push({ path, reason: "it would replace a folder that holds .git" });
  }

  for (const [path, reason] of linkFaults(kept, after)) {
    refused.push({ path, reason });
    const old = kept.get(path);
    if (old) after.set(path, old);
    else after.delete(path);
  }
  return { changes: changesBetween(before, after), refused, after };
}

/** Takes out what was deleted, and what lay in a folder that is gone. A .git stays, and so do the folders above it. */
function remove(tree: Map<string, Entry>, proposal: Proposal): Refusal[] {
  const gone = new Set<string>();
  for (const { path, kind } of tree.values()) {
    const now = proposal.get(path);
    const replaced = kind === "folder" ? now?.kind !== "folder" : now === undefined;
    if (gone.has(parentOf(path)) || (proposal.has(path) && replaced)) gone.add(path);
  }
  const held = [...gone].filter(isInGit);
  for (const path of held) {
    for (let above = path; gone.delete(above); ) above = parentOf(above);
  }
  for (const path of gone) tree.delete(path);
  return held.filter((path) => !isInGit(parentOf(path))).map((path) => ({ path, reason: "a .git is never deleted" }));
}

function linkFaults(kept: Entries, after: Entries): Map<string, string> {
  const added = new Map<string, string>();
  for (const [path, entry] of after) {
    if (entry.kind === "link" && entry !== kept.get(path)) added.set(path, entry.target);
  }
  if (added.size === 0) return new Map();

  // Where case is ignored, the files of folder "A" would be written through link "a".
  const folders = new Set([...after.values()].filter(({ kind }) => kind === "folder").map(({ path }) => folded(path)));
  const shadows = [...added.keys()].filter((path) => folders.has(folded(path)));
  for (const path of shadows) added.delete(path);

  const old = [...kept.values()].filter((entry) => entry.kind === "link").filter(({ path }) => isLink(after.get(path)));
  const exact = new Map(old.map(({ path, target }) => [path, target]));
  const loose = new Map(old.map(({ path, target }) => [folded(path), target]));
  const existing: ReadLink = (path) => exact.get(path) ?? (kept.has(path) ? undefined : loose.get(folded(path)));
  const faults = unsafeLinks(added, existing);
  for (const path of shadows) faults.set(path, "a folder has nearly the same name as this link");
  return faults;
}

function isLink(entry: Entry | undefined): boolean {
  return entry?.kind === "link";
}

function changesBetween(before: Entries, after: Entries): Change[] {
  const changes: Change[] = [];
  for (const [path, entry] of before) {
    if (asLeaf(entry) && !asLeaf(after.get(path))) changes.push({ path, change: "deleted" });
  }
  for (const [path, entry] of after) {
    const old = asLeaf(before.get(path));
    if (asLeaf(entry) && entry !== old) changes.push({ path, change: old ? "modified" : "added" });
  }
  return changes.sort(byPath);
}
