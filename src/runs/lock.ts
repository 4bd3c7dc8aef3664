import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PortholeError, systemCode } from "../contract/errors.js";
import { fateOf, ownerId } from "../sandbox/engine/owner.js";
import { storageError } from "./folder.js";

const LOCK_FILE = "lock";

/** Marks a run as in progress, and gives the way to unmark it. A dead lead's mark is taken over. */
export function lock(directory: string): () => void {
  const path = join(directory, LOCK_FILE);
  const unlock = () => rmSync(path, { force: true });
  if (!isLocked(directory)) unlock();
  try {
    writeFileSync(path, ownerId(), { flag: "wx", mode: 0o600 });
    return unlock;
  } catch (cause) {
    if (systemCode(cause) !== "EEXIST") throw storageError(directory, cause);
    throw new PortholeError(
      "usage",
      `The run in ${directory} is still going.`,
      `Wait for it. If its machine is gone, delete ${path}.`,
    );
  }
}

/** A lead on another machine cannot be seen from here, and counts as alive. */
export function isLocked(directory: string): boolean {
  try {
    const owner = readFileSync(join(directory, LOCK_FILE), "utf8");
    return owner !== "" && fateOf(owner, ownerId()) !== "dead";
  } catch {
    return false;
  }
}
