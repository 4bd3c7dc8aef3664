// Puts the git folder of a linked worktree or a submodule in the place of its .git file, which leads nowhere in a copy.
import { readdirSync } from "node:fs";
import { dirname, join, posix, relative } from "node:path";
import type { ListedEntry, ListedFile, Tree, TreeRef } from "../contract/tree.js";
import { isUnder } from "../host/paths.js";
import { CONFIG_FILES, type GitFolder, gitFolderOf, vouchesFor, withoutWorktree } from "./git-folder.js";

/** Only what git keeps is taken, and not the parts of other worktrees and submodules. */
const SHARED = /^(HEAD|config|objects|refs|packed-refs|reftable|shallow|logs|info|hooks|lfs)$/;
const OWN = /^(commondir|config\.worktree|index|sharedindex\.\w+|[A-Z_]+_HEAD|MERGE_\w+|rebase-(merge|apply))$/;

const UNVOUCHED = "it leads to a git folder outside that does not name this checkout, so that folder was not copied";

type List = (ref: TreeRef) => Promise<Tree>;

export async function withGitFolders(tree: Tree, ref: TreeRef, list: List): Promise<Tree> {
  const parts: Tree[] = [{ entries: [], left_out: tree.left_out }];
  let from = 0;
  for (const [at, entry] of tree.entries.entries()) {
    if (entry.kind !== "file" || posix.basename(entry.path) !== ".git") continue;
    parts.push({ entries: tree.entries.slice(from, at), left_out: [] }, await inPlaceOf(entry, ref, list));
    from = at + 1;
  }
  return { ...tree, ...joined([...parts, { entries: tree.entries.slice(from), left_out: [] }]) };
}

async function inPlaceOf(file: ListedFile, ref: TreeRef, list: List): Promise<Tree> {
  const checkout = dirname(join(ref.path, file.path));
  const name = posix.join(ref.name, file.path);
  const git = gitFolderOf(checkout);
  if (!git || git.own === join(checkout, ".git")) return { entries: [file], left_out: [] };
  // The folder is in the tree already, but git may have named it by its whole path.
  if (!ref.only && isUnder(git.own, ref.path))
    return { entries: [holding(file, `gitdir: ${relative(checkout, git.own)}\n`)], left_out: [] };
  if (!vouchesFor(git, checkout)) return { entries: [file], left_out: [{ file: name, reason: UNVOUCHED }] };
  return under(file.path, await listGitFolder(git, name, list));
}

/** A worktree keeps its two parts, with the shared one inside its own. */
async function listGitFolder({ own, common }: GitFolder, name: string, list: List): Promise<Tree> {
  const part = (path: string, name: string, kinds: RegExp[]) =>
    list({ path, name, only: readdirSync(path).filter((found) => kinds.some((kind) => kind.test(found))) });
  const { entries, left_out } = await part(own, name, [SHARED, OWN]);
  const moved = entries.map((entry) => {
    if (entry.kind !== "file") return entry;
    if (entry.path === "commondir") return holding(entry, "common\n");
    return CONFIG_FILES.includes(entry.path) ? holding(entry, withoutWorktree(join(own, entry.path))) : entry;
  });
  const shared = own === common ? [] : [under("common", await part(common, `${name}/common`, [SHARED]))];
  return joined([{ entries: moved, left_out }, ...shared]);
}

function under(path: string, { entries, left_out }: Tree): Tree {
  const inside = entries.map((entry): ListedEntry => ({ ...entry, path: `${path}/${entry.path}` }));
  return { entries: [{ path, kind: "folder", mode: 0o755 }, ...inside], left_out };
}

function joined(trees: readonly Tree[]): Tree {
  return { entries: trees.flatMap(({ entries }) => entries), left_out: trees.flatMap(({ left_out }) => left_out) };
}

function holding(file: ListedFile, text: string): ListedFile {
  return { ...file, source: Buffer.from(text), bytes: Buffer.byteLength(text) };
}
