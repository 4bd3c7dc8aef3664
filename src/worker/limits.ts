// Notices the limits that a program runs into.
import { statfsSync } from "node:fs";
import { constants } from "node:os";
import type { SoftLimit } from "../contract/frames.js";
import { memoryKills, refusedForks } from "./confinement.js";
import type { Link } from "./link.js";

const SIGKILLED = 128 + constants.signals.SIGKILL;

/**
 * Call what this returns after a program has run. It gives the limits that the program met with an error.
 *
 * At the memory limit the kernel kills one process, and the rest of its pipeline may still report success. So after
 * such a kill the container ends too, for its engine to say why.
 */
export function watchLimits(link: Link, folders: readonly string[] = []): () => Promise<SoftLimit[]> {
  const [kills, forks] = [memoryKills(), refusedForks()];
  return async () => {
    if (memoryKills() > kills) await link.close(SIGKILLED);
    const hit: SoftLimit[] = [];
    if (refusedForks() > forks) hit.push("processes");
    if (folders.some((folder) => statfsSync(folder).bavail === 0)) hit.push("scratch");
    return hit;
  };
}
