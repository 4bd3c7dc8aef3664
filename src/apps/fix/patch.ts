// A worker's changes, as the proof reads and rearranges them. All of it is in memory: no file is copied.
import type { FixReport } from "../../contract/fix.js";
import type { Change, ListedEntry, ListedFile, Tree } from "../../contract/tree.js";
import { redact } from "../../material/redact.js";
import type { Returned } from "../../material/returned/index.js";
import { byPath } from "../../material/returned/returned.js";
import { patchOf } from "../../workspace/files-out.js";
import type { Edit } from "./proof/objection.js";
import { textOf } from "./sources.js";

export type Entries = ReadonlyMap<string, ListedEntry>;

/** Only the changes that are wanted, on the original tree. */
export function keeping(returned: Returned, isWanted: (change: Change) => boolean): Returned {
  const changes = returned.changes.filter(isWanted);
  const after = new Map(returned.before);
  for (const { path } of changes) {
    if (after.get(path)?.kind === "folder")
      for (const below of after.keys()) if (below.startsWith(`${path}/`)) after.delete(below);
    after.delete(path);
  }
  for (const { path } of changes.filter(({ change }) => change !== "deleted")) {
    for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) {
      const entry = returned.after.get(path.slice(0, end));
      if (entry && after.get(entry.path)?.kind !== "folder") after.set(entry.path, entry);
    }
  }
  return { ...returned, changes, after };
}

export function withText(entries: Entries, path: string, content: string): Entries {
  const old = entries.get(path);
  return new Map(entries).set(path, fileOf(old?.kind === "file" ? old : { path, mode: 0o644 }, content));
}

export async function editsOf({ changes, before, after }: Returned): Promise<Edit[]> {
  const edits: Edit[] = [];
  for (const change of changes) {
    const [was, is] = await Promise.all([before, after].map((tree) => textOf(tree.get(change.path))));
    edits.push({ ...change, before: was ?? "", after: is ?? "" });
  }
  return edits;
}

/**
 * The patch as a record may hold it, or undefined if it is too large. The files are redacted before they are compared,
 * since a few lines of a secret may not look like one.
 */
export async function shownPatch(
  returned: Returned,
): Promise<Pick<FixReport, "patch" | "patch_is_partial"> | undefined> {
  const exact = await patchOf(returned);
  if (exact === undefined) return undefined;
  const [before, after] = [new Map(returned.before), new Map(returned.after)];
  for (const tree of [before, after]) {
    for (const entry of returned.changes.map(({ path }) => tree.get(path))) {
      if (entry?.kind !== "file") continue;
      const text = await textOf(entry);
      tree.set(
        entry.path,
        fileOf(entry, text === undefined ? `[${entry.bytes} bytes that are not text]\n` : redact(text).text),
      );
    }
  }
  const patch = (await patchOf({ ...returned, before, after })) ?? "";
  // The hashes of a file differ even where the lines that are shown do not.
  const lines = (diff: string) => diff.replace(/^index .*\n/gm, "");
  return lines(patch) === lines(exact) ? { patch: lines(exact) } : { patch: lines(patch), patch_is_partial: true };
}

export function treeOf(entries: Entries): Tree {
  return { entries: [...entries.values()].sort(byPath), left_out: [] };
}

function fileOf({ path, mode }: Pick<ListedFile, "path" | "mode">, content: string): ListedFile {
  const source = Buffer.from(content);
  return { path, kind: "file", mode, bytes: source.length, source, modified_ms: Date.now() };
}
