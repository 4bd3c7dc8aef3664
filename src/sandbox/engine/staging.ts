import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, PortholeError, systemCode } from "../../contract/errors.js";
import { cacheHome } from "../../host/home.js";
import type { StagedFile } from "../sandbox.js";

export function stagingRoot(env: NodeJS.ProcessEnv): string {
  return join(cacheHome(env), "staging");
}

/** An empty folder that a container's user can read, inside one that no other user of this machine can enter. */
export function makeFolder(root: string, owner: string): string {
  return onDisk(root, () => {
    mkdirSync(root, { recursive: true, mode: 0o700 });
    chmodSync(root, 0o700);
    const folder = join(realpathSync(root), `${owner}.${randomBytes(6).toString("hex")}`);
    makeReadable(folder);
    return folder;
  });
}

/** Windows are small, and a waiting container is served sooner without a trip through the thread pool for each call. */
export function writeFiles(folder: string, files: readonly StagedFile[]): void {
  for (const { name } of files) {
    if (name.split("/").every((segment) => /^[\w.@+-]+$/.test(segment) && !/^\.\.?$/.test(segment))) continue;
    throw new PortholeError(
      "input",
      `${JSON.stringify(name)} cannot name a staged file.`,
      "Use a relative path of letters, digits and ._@+- with no . or .. segment.",
    );
  }
  onDisk(dirname(folder), () => {
    for (const { name, bytes, executable } of files) {
      const segments = name.split("/");
      for (let depth = 1; depth < segments.length; depth++) makeReadable(join(folder, ...segments.slice(0, depth)));
      writeFileSync(join(folder, name), bytes, { flag: "wx" });
      chmodSync(join(folder, name), executable ? 0o755 : 0o644);
    }
  });
}

export function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => {});
}

/** The mode is set afterwards, since the one given to mkdir passes through the umask. */
function makeReadable(folder: string): void {
  try {
    mkdirSync(folder);
    chmodSync(folder, 0o755);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
  }
}

function onDisk<T>(root: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw new PortholeError(
      "storage",
      `Cannot stage files in ${root}: ${messageOf(cause)}`,
      "Make that folder writable and free some space, or point XDG_CACHE_HOME at another.",
      { cause },
    );
  }
}
