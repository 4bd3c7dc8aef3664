// Which of a command's links may be made on the host.
import { folded, isGitModules, isInGit, isWellFormed, parentOf } from "./names.js";

/** As many as Linux follows in one path. */
const MAX_HOPS = 40;

/** Names looked up for all the links of one command, so that no tangle of them can hold the host up. */
const MAX_STEPS = 1_000_000;

const OUTSIDE = "the link leads outside the folder";
const INTO_GIT = "the link leads into .git";
const ENDLESS = "the link leads through too many other links";

/** Gives the target of the link at a path, if a link is there. */
export type ReadLink = (path: string) => string | undefined;

/**
 * The links among `added` (targets by path) that may not be made, with the reasons. `existing` reads the links that
 * stay wherever none of `added` replaces them.
 */
export function unsafeLinks(added: ReadonlyMap<string, string>, existing: ReadLink): Map<string, string> {
  const refused = new Map<string, string>();
  const standing = new Map<string, { path: string; target: string }>();
  for (const [path, target] of added) {
    const fault = standing.has(folded(path)) ? "another link has nearly the same name" : formFault(path, target);
    if (fault) refused.set(path, fault);
    else standing.set(folded(path), { path, target });
  }

  const budget = { steps: MAX_STEPS };
  // A host may or may not take "A" for "a", so a link has to be safe either way.
  const loosely: ReadLink = (path) => standing.get(folded(path))?.target ?? existing(path);
  const exactly: ReadLink = (path) => (added.has(path) && !refused.has(path) ? added.get(path) : existing(path));
  // Refusing a link leaves in place the one that it would have replaced, which changes where others lead.
  for (let settled = false; !settled; ) {
    const faults = [...standing.values()].map(({ path, target }) => ({
      path,
      fault: follow(path, target, exactly, budget) ?? follow(path, target, loosely, budget),
    }));
    settled = true;
    for (const { path, fault } of faults) {
      if (!fault) continue;
      refused.set(path, fault);
      standing.delete(folded(path));
      settled = false;
    }
  }
  return refused;
}

function formFault(path: string, target: string): string | undefined {
  if (!isWellFormed(target)) return "no link can have this target";
  if (isGitModules(path)) return "git does not allow a link of this name";
  if (isInGit(target)) return INTO_GIT;
  // Where "a/.." leads depends on what "a" is, and a later run could change that.
  const names = target.split(/[/\\]/).filter((name) => name !== "" && name !== ".");
  const climbsLate = names.some((name, at) => name === ".." && at > 0 && names[at - 1] !== "..");
  return climbsLate ? 'the link has ".." after a name, so it could lead outside the folder' : undefined;
}

/** Walks a link as the kernel would, and says what is wrong with the way. */
function follow(path: string, target: string, readLink: ReadLink, budget: { steps: number }): string | undefined {
  let place = path;
  const ahead: string[] = [];
  let next: string | undefined = target;
  for (let hops = 0; ; ) {
    if (next !== undefined) {
      if (next.startsWith("/")) return OUTSIDE;
      if (++hops > MAX_HOPS) return ENDLESS;
      place = parentOf(place);
      ahead.push(...next.split("/").reverse());
      next = undefined;
    }
    const name = ahead.pop();
    if (name === undefined) return undefined;
    if (--budget.steps < 0) return ENDLESS;
    if (isInGit(name)) return INTO_GIT;
    if (name === "..") {
      if (place === "") return OUTSIDE;
      place = parentOf(place);
    } else if (name !== "" && name !== ".") {
      place = place === "" ? name : `${place}/${name}`;
      next = readLink(place);
    }
  }
}
