// Notices the limits that a command runs into.
import { statfsSync } from "node:fs";
import { constants } from "node:os";
import type { Limit } from "../contract/frames.js";
import { memoryKills, refusedForks } from "./confinement.js";

export const SIGKILLED: number = 128 + constants.signals.SIGKILL;

/** Call what this gives after a command has run. It names the limits that the container has reached meanwhile. */
export function watchLimits(folders: readonly string[]): () => Limit[] {
  const [kills, forks] = [memoryKills(), refusedForks()];
  return () => {
    const hit: Limit[] = [];
    if (memoryKills() > kills) hit.push("memory");
    if (refusedForks() > forks) hit.push("processes");
    if (folders.some((folder) => statfsSync(folder).bavail === 0)) hit.push("scratch");
    return hit;
  };
}
