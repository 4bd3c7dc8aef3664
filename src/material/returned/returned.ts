import type { Change, ObjectFormat, Tree } from "../../contract/tree.js";

export type Entry = Tree["entries"][number];

/** A file or a link. */
export type Leaf = Exclude<Entry, { kind: "folder" }>;

export interface Refusal {
  path: string;
  /** In the host's own words. */
  reason: string;
}

/** What a command did to its tree, as far as the host accepts it. */
export interface Returned {
  /** Sorted by path. A refused change is not among them. */
  changes: Change[];
  refused: Refusal[];
  /** Why nothing was accepted: the stream was malformed, cut short or over a limit. */
  fault?: string;
  /** The trees before and after the changes, by path. They share the entries that did not change. */
  before: ReadonlyMap<string, Entry>;
  after: ReadonlyMap<string, Entry>;
  /** Whether the changed files' contents came too. Without them there is nothing to save, patch or check. */
  withBytes: boolean;
  objectFormat: ObjectFormat;
}

/** The base with the changes on it. Its changed files lie in the folder that `receiveChanges` was given. */
export function patchedTree(returned: Returned): Tree {
  requireBytes(returned);
  return { entries: [...returned.after.values()].sort(byPath), left_out: [] };
}

export function requireBytes({ withBytes }: Returned): void {
  if (!withBytes) throw new Error("The changes were received without their bytes.");
}

export function asLeaf(entry: Entry | undefined): Leaf | undefined {
  return entry?.kind === "folder" ? undefined : entry;
}

/** Puts a folder before all that is in it. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}
