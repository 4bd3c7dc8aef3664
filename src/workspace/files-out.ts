// What becomes of a workspace's changes.
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import type { Effects } from "../contract/result.js";
import { openDestination } from "../host/destination.js";
import { type Returned, saveFiles, writePatch } from "../material/returned/index.js";
import type { Caller } from "./scope.js";

/** A model's patch is part of its result, and so of the record. */
const MAX_PATCHED_BYTES = 8 * 2 ** 20;

/** Undefined if the changed files are too large for a result to carry. */
export async function patchOf(returned: Returned): Promise<string | undefined> {
  const sizes = returned.changes.flatMap(({ path }) =>
    [returned.before.get(path), returned.after.get(path)].map((entry) => (entry?.kind === "file" ? entry.bytes : 0)),
  );
  if (sizes.reduce((sum, bytes) => sum + bytes, 0) > MAX_PATCHED_BYTES) return undefined;
  const patch = new PassThrough();
  const [written] = await Promise.all([text(patch), writePatch(returned, patch)]);
  return written;
}

export const PATCH_TOO_LARGE = `the files that it changed hold more than ${MAX_PATCHED_BYTES / 2 ** 20} MB, which is too much for a patch`;

/** Saves the changes where the caller asked for them, and gives what the result says of them. */
export async function saveChanges(returned: Returned, { out, patch }: Pick<Caller, "out" | "patch">): Promise<Effects> {
  const refused = [...returned.refused, ...(out === undefined ? [] : (await saveFiles(returned, out)).refused)];
  if (patch !== undefined) await writePatch(returned, openDestination(patch, "Give --patch another file."));
  return { changes: returned.changes, ...(refused.length > 0 && { refused }) };
}
