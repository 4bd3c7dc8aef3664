import { createHash } from "node:crypto";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Git } from "../../../host/git.js";
import { readFound } from "../../../material/content.js";

/**
 * Files that are staged and new, or whose working copy is not what HEAD holds.
 * `git status` would run the checkout's filters, so this compares by itself: the content of files that are `changed`
 * or of another size. It misses other edits of equal size.
 */
export async function uncommittedFiles(
  git: Git,
  head: string,
  isWanted: (file: string) => boolean,
  changed: Set<string>,
): Promise<string[]> {
  const listing = (await git.run(["ls-tree", "-r", "-l", "-z", head])).toString();
  const differing: string[] = [];
  for (const [, id = "", size, file = ""] of listing.matchAll(/(?:^|\0)100\d+ blob (\w+) +(\d+)\t([^\0]*)/g)) {
    if (isWanted(file) && (await differs(join(git.root, file), id, changed.has(file) ? undefined : Number(size)))) {
      differing.push(file);
    }
  }
  const committed = new Set(Array.from(listing.matchAll(/\t([^\0]*)/g), ([, file]) => file));
  const indexed = (await git.run(["ls-files", "--cached", "-z"])).toString().split("\0").slice(0, -1);
  return [...differing, ...new Set(indexed.filter((file) => !committed.has(file) && isWanted(file)))];
}

async function differs(path: string, id: string, trustedBytes: number | undefined): Promise<boolean> {
  try {
    if (lstatSync(path).size === trustedBytes) return false;
    const { bytes } = await readFound(path);
    const withLf = Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
    const algorithm = id.length === 64 ? "sha256" : "sha1";
    return [bytes, withLf].every(
      (form) => createHash(algorithm).update(`blob ${form.length}\0`).update(form).digest("hex") !== id,
    );
  } catch {
    // A sparse checkout lacks files too, so one that cannot be read proves nothing.
    return false;
  }
}
