// A commit's files as an exact tree. They come from git's objects, so no filter or hook of the checkout's runs.
import { PortholeError } from "../../../contract/errors.js";
import type { Unread } from "../../../contract/slice.js";
import type { ListedEntry, Tree } from "../../../contract/tree.js";
import type { Git } from "../../../host/git.js";
import { openBlobs } from "./blobs.js";
import { fitsInTree } from "./trees.js";

/** The files are held in memory. */
const MAX_GB = 1;
const RECORD = /(\d+) (\w+) (\w+) +(\S+)\t([^\0]*)\0/g;

/** A repository with no commit, since a script that plants a hook looks for one first. */
const EMPTY_REPOSITORY: ListedEntry[] = [
  ...[".git", ".git/hooks", ".git/objects", ".git/refs"].map((path) => folder(path)),
  file(".git/HEAD", Buffer.from("ref: refs/heads/main\n")),
];

export async function commitTree(git: Git, commit: string): Promise<Tree> {
  const listing = (await git.run(["ls-tree", "-r", "-t", "-l", "-z", commit])).toString();
  const records = [...listing.matchAll(RECORD)].map(([, mode = "", type, id = "", size, path = ""]) => ({
    mode,
    type,
    id,
    path,
    bytes: Number(size) || 0,
  }));
  if (records.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_GB * 2 ** 30) {
    const message = `The commit ${commit.slice(0, 12)} has over ${MAX_GB} GB of files, which is too much for --run.`;
    throw new PortholeError("input", message, "Run `porthole test --watch` in the checkout instead.");
  }
  const ids = records.flatMap(({ type, id }) => (type === "blob" ? id : []));
  const blobs = await openBlobs(git, ids, Infinity);
  const entries = [...EMPTY_REPOSITORY];
  const left_out: Unread[] = [];
  for (const { mode, type, id, path } of records) {
    if (!fitsInTree(path) || /(^|\/)\.git(\/|$)/i.test(path)) {
      left_out.push({ file: path, reason: "no checkout can have a file of this name", required: true });
    } else if (type !== "blob") {
      entries.push(folder(path));
      if (type === "commit")
        left_out.push({ file: path, reason: "a submodule, which was empty when the change was run" });
    } else if (mode === "120000") entries.push({ path, kind: "link", target: String(await blobs.read(id)) });
    else entries.push(file(path, await blobs.read(id), mode === "100755" ? 0o755 : 0o644));
  }
  return { entries, left_out };
}

function folder(path: string): ListedEntry {
  return { path, kind: "folder", mode: 0o755 };
}

function file(path: string, source: Buffer, mode = 0o644): ListedEntry {
  return { path, kind: "file", mode, bytes: source.length, modified_ms: Date.now(), source };
}
