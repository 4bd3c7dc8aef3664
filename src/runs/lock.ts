import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PortholeError, systemCode } from "../contract/errors.js";
import { fateOf, ownerId } from "../host/owner.js";
import { storageError } from "./folder.js";

const PREFIX = "lock-";

/**
 * Marks a run as in progress, and gives the way to unmark it. Each lead leaves a mark in its own name before it looks
 * for others, so two that come at once can never both go on.
 */
export function lock(directory: string): () => void {
  const own = PREFIX + ownerId();
  const remove = (mark: string) => rmSync(join(directory, mark), { force: true });
  try {
    writeFileSync(join(directory, own), "", { flag: "wx", mode: 0o600 });
  } catch (cause) {
    throw systemCode(cause) === "EEXIST" ? stillGoing(directory, own) : storageError(directory, cause);
  }
  const others = marksIn(directory).filter((mark) => mark !== own);
  const rival = others.find(isLive);
  if (rival) {
    remove(own);
    throw stillGoing(directory, rival);
  }
  others.forEach(remove);
  return () => remove(own);
}

export function isLocked(directory: string): boolean {
  return marksIn(directory).some(isLive);
}

function marksIn(directory: string): string[] {
  return readdirSync(directory).filter((name) => name.startsWith(PREFIX));
}

/** A lead on another machine cannot be seen from here, and counts as alive. */
function isLive(mark: string): boolean {
  return fateOf(mark.slice(PREFIX.length), ownerId()) !== "dead";
}

function stillGoing(directory: string, mark: string): PortholeError {
  const remedy = `Wait for it. If its machine is gone, delete ${join(directory, mark)}.`;
  return new PortholeError("usage", `The run in ${directory} is still going.`, remedy);
}
