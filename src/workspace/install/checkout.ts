// The source that an install is made on. A project's own code can run during its install, and change what is kept. So
// an install passes to later edits of its source, and not to another checkout that takes the folder's place.
import { stat } from "node:fs/promises";
import { sha256 } from "../../contract/protocol.js";
import { openGit } from "../../host/git.js";
import type { Snapshot } from "../../material/snapshot.js";

/** Of a repository, all but these change without any bearing on a build. */
const IDLE_IN_GIT = /(^|\/)\.git\/(?!HEAD$|packed-refs$|refs\/(heads|tags)\/)/;

export interface Stamp {
  /** The digest of the tree. */
  source: string;
  /** Tells the folder from one that is made anew under its name. */
  folder: string;
  /** Absent outside a repository that can be read. */
  commit?: string;
}

export interface Checkout {
  stamp: Stamp;
  /** Whether it is the `earlier` one, or that after edits and commits. */
  follows(earlier: Stamp): Promise<boolean>;
}

export async function checkoutAt(path: string, { manifest }: Snapshot, signal: AbortSignal): Promise<Checkout> {
  const askGit = (...args: string[]) =>
    openGit(path, signal)
      .then(async (git) => String(await git.run(args)).trim())
      .catch(() => undefined);
  const { ino, birthtimeMs } = await stat(path);
  const source = sha256(JSON.stringify(manifest.filter((entry) => !IDLE_IN_GIT.test(entry.path))));
  const stamp = { source, folder: `${ino} ${birthtimeMs}`, commit: await askGit("rev-parse", "--verify", "HEAD") };
  const descendsFrom = async (commit: string | undefined) =>
    commit === stamp.commit || (commit !== undefined && commit === (await askGit("merge-base", commit, "HEAD")));
  return {
    stamp,
    follows: async (earlier) =>
      earlier.source === source || (earlier.folder === stamp.folder && (await descendsFrom(earlier.commit))),
  };
}
