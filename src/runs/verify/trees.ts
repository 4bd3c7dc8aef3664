import { createHash } from "node:crypto";
import { posix } from "node:path";
import { messageOf } from "../../contract/errors.js";
import type { Slicer, Slicing } from "../../contract/slice.js";
import type { ListedEntry, TreeEntry } from "../../contract/tree.js";
import { bytesOf } from "../../material/tree.js";
import { readTreeManifest } from "../attempt-folder.js";
import { resultsIn } from "../list.js";
import { has } from "../read.js";
import type { Trace } from "../trace.js";
import type { Audit, Remark } from "./audit.js";

/**
 * Holds each workspace's manifest against its folder as it is now. Files that have been added since do not count, and
 * nor does .git, which even `git status` rewrites.
 */
export async function checkTrees(audit: Audit, slicer: Slicer, { slices }: Slicing, trace: Trace): Promise<Remark[]> {
  const changed = new Map<string, string>();
  for (const { slice_id, attempts } of resultsIn(trace)) {
    const folder = `workers/${attempts.at(-1)?.attempt_id}/`;
    const ref = slices[Number(slice_id.slice(1)) - 1]?.tree;
    if (!ref || !audit.isSound(folder) || !has(audit.directory, `${folder}tree.json`)) continue;
    const manifest = audit.read((directory) => readTreeManifest(directory, folder)) ?? [];
    try {
      const now = new Map((await slicer.tree?.(ref))?.entries.map((entry) => [entry.path, entry]));
      for (const was of manifest.filter(({ path }) => !/(^|\/)\.git(\/|$)/.test(path))) {
        const is = now.get(was.path);
        if (!is || !(await isSame(was, is)))
          changed.set(posix.join(ref.name, was.path), is ? "has changed" : "is gone");
        audit.checked.tree_entries++;
      }
    } catch (error) {
      changed.set(ref.name, `is gone, or cannot be read (${messageOf(error).replace(/\.$/, "")})`);
    }
  }
  return [...changed].map(([file, reason]) => ({ file, reason }));
}

async function isSame(was: TreeEntry, is: ListedEntry): Promise<boolean> {
  if (was.kind === "link") return is.kind === "link" && is.target === was.target;
  if (was.kind === "folder") return is.kind === "folder";
  if (is.kind !== "file" || is.mode !== was.mode || is.bytes !== was.bytes) return false;
  const hash = createHash("sha256");
  for await (const chunk of bytesOf(is)) hash.update(chunk);
  return hash.digest("hex") === was.sha256;
}
