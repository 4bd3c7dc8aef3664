// The folders in which files wait for a container.
import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, realpathSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { PortholeError, systemCode } from "../contract/errors.js";
import { makeFolders, whyUnwritable } from "./folders.js";
import { cacheHome } from "./home.js";
import { fateOf, ownerId } from "./owner.js";

export function stagingRoot(env: NodeJS.ProcessEnv): string {
  return join(cacheHome(env), "staging");
}

/** An empty folder that a container's user can read, inside one that no other user of this machine can enter. */
export function makeFolder(root: string, owner: string): string {
  return onDisk(root, () => {
    makeFolders(root, 0o700);
    chmodSync(root, 0o700);
    const folder = join(realpathSync(root), `${owner}.${randomBytes(6).toString("hex")}`);
    makeReadable(folder);
    return folder;
  });
}

export function makeStagingFolder(env: NodeJS.ProcessEnv): string {
  return makeFolder(stagingRoot(env), ownerId());
}

/** Removes the folders of leads that have died. It never rejects. */
export async function sweepFolders(root: string, self: string): Promise<void> {
  const names = await readdir(root).catch(() => []);
  const dead = names.filter((name) => fateOf(name.replace(/\..*/, ""), self) === "dead");
  await Promise.all(dead.map((name) => removeFolder(join(root, name))));
}

export function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => {});
}

/** The mode is set afterwards, since the one given to mkdir passes through the umask. */
export function makeReadable(folder: string): void {
  try {
    mkdirSync(folder);
    chmodSync(folder, 0o755);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
  }
}

export function onDisk<T>(root: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw cannotStage(root, cause);
  }
}

export function cannotStage(root: string, cause: unknown): PortholeError {
  return new PortholeError(
    "storage",
    `Cannot stage files in ${root}: ${whyUnwritable(cause)}`,
    "Make that folder writable and free some space, or point XDG_CACHE_HOME at another.",
    { cause },
  );
}
