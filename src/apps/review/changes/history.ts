import { isUtf8 } from "node:buffer";
import { PortholeError } from "../../../contract/errors.js";
import type { Git } from "../../../host/git.js";

export interface Entry {
  file: string;
  kind: "file" | "executable" | "link" | "submodule";
  id: string;
}

/** One path's change. An added file has no `before`, and a deleted one no `after`. */
export interface TreeChange {
  before?: Entry;
  after?: Entry;
}

const KINDS: Record<string, Entry["kind"]> = { "100755": "executable", "120000": "link", "160000": "submodule" };
const FETCH_ALL = "Fetch the history with `git fetch --unshallow`, or check out with `fetch-depth: 0`.";

export interface Commits {
  head: string;
  /** What `head` would be merged into. */
  target: string;
  /** Their merge bases. Branches that have each merged the other have several. */
  bases: string[];
}

export async function commitsOf(git: Git, ref: string): Promise<Commits> {
  if (ref === "" || /^[-^]|\.\.|\p{Cc}/u.test(ref)) {
    throw new PortholeError(
      "usage",
      `--diff ${JSON.stringify(ref)} does not name one commit.`,
      "Give a branch, tag or commit, such as origin/main. It is compared with HEAD.",
    );
  }
  const isShallow = (await git.run(["rev-parse", "--is-shallow-repository"])).toString().trim() === "true";
  const head = await commitOf(git, "HEAD");
  if (head === undefined)
    throw new PortholeError(
      "input",
      "The repository has no commit yet.",
      "Commit the change, or name paths without --diff.",
    );
  const other = await commitOf(git, ref);
  if (other === undefined) {
    const message = `There is no commit named ${ref} in this ${isShallow ? "shallow clone" : "repository"}.`;
    throw new PortholeError("input", message, isShallow ? FETCH_ALL : "Check the name, or fetch it first.");
  }
  const base = await git.attempt(["merge-base", "--all", other, head]);
  if (base.ok) return { head, target: other, bases: base.stdout.toString().trim().split("\n") };
  const message = `${ref} and HEAD have no common ancestor${isShallow ? " in this shallow clone" : ""}.`;
  throw new PortholeError("input", message, isShallow ? FETCH_ALL : "Name the branch that this change started from.");
}

async function commitOf(git: Git, ref: string): Promise<string | undefined> {
  const { ok, stdout, stderr } = await git.attempt(["rev-parse", "--verify", `${ref}^{commit}`]);
  // A tag wins over a branch, so a tag "main" on HEAD would make any change look empty.
  if (/refname .* is ambiguous/.test(stderr)) {
    throw new PortholeError(
      "input",
      `More than one ref is named ${ref}.`,
      "Give the full name, such as refs/remotes/origin/main.",
    );
  }
  return ok ? stdout.toString().trim() : undefined;
}

/**
 * What merging would bring in. Against one of several bases, a change can look like none, and git's own merge would run
 * the checkout's drivers. So there, each file that differs from any base is compared with the target's.
 */
export async function changesOf(git: Git, { head, target, bases }: Commits): Promise<TreeChange[]> {
  const fromBases = (await Promise.all(bases.map((base) => treeChanges(git, base, head)))).flat();
  if (bases.length === 1) return fromBases;
  const files = new Set(fromBases.flatMap(namesIn));
  return (await treeChanges(git, target, head)).filter((change) => namesIn(change).some((file) => files.has(file)));
}

/** The new name comes first. */
export function namesIn({ before, after }: TreeChange): string[] {
  return [after, before].flatMap((entry) => entry?.file ?? []);
}

/** Compares the trees alone, so no attribute or diff driver has a say. */
async function treeChanges(git: Git, base: string, head: string): Promise<TreeChange[]> {
  const flags = [
    "-r",
    "--raw",
    "-z",
    "--no-abbrev",
    "-M",
    "-l1000",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=none",
  ];
  const raw = (await git.run(["diff-tree", ...flags, base, head, "--"])).toString("latin1");
  const records = raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]*)|\w+)\0([^\0]*)\0/g);
  return [...records].map(([, oldMode = "", newMode = "", oldId = "", newId = "", oldName, name = ""]) => ({
    before: entryOf(oldName ?? name, oldMode, oldId),
    after: entryOf(name, newMode, newId),
  }));
}

function entryOf(name: string, mode: string, id: string): Entry | undefined {
  if (mode === "000000") return undefined;
  const bytes = Buffer.from(name, "latin1");
  const file = isUtf8(bytes)
    ? bytes.toString()
    : name.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
  return { file, kind: KINDS[mode] ?? "file", id };
}
