import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf, PortholeError } from "../contract/errors.js";
import { whyUnwritable } from "../host/folders.js";
import { isLocked } from "./lock.js";
import { MANIFEST_FILE, readManifest } from "./read.js";
import { runIds } from "./store.js";

interface PruneOptions {
  /** How many of the newest runs stay, whatever their age. */
  keep?: number;
  olderThanMs?: number;
  dryRun?: boolean;
}

interface Pruning {
  removed: string[];
  kept: string[];
  /** What was due, or is named like a run, and was left alone. `failed` marks a run that could not be removed. */
  skipped: { run_id: string; reason: string; failed?: true }[];
}

/** Removes the runs that meet every condition that is given. */
export function prune(runsDir: string, { keep, olderThanMs, dryRun }: PruneOptions): Pruning {
  if (keep === undefined && olderThanMs === undefined) {
    const remedy = "Say which runs may go: --keep 20 keeps the newest 20, and --older-than 30d the last 30 days.";
    throw new PortholeError("usage", "Nothing was removed.", remedy);
  }
  const pruning: Pruning = { removed: [], kept: [], skipped: [] };
  let newer = 0;
  for (const run_id of runIds(runsDir).reverse()) {
    const directory = join(runsDir, run_id);
    try {
      // Only a manifest shows that a folder is a run.
      const ageMs = Date.now() - Date.parse(readManifest(directory).started);
      if (newer++ < (keep ?? 0) || ageMs < (olderThanMs ?? -Infinity)) pruning.kept.push(run_id);
      else if (isLocked(directory)) pruning.skipped.push({ run_id, reason: "It is still going." });
      else {
        const reason = dryRun ? undefined : remove(directory);
        if (reason) pruning.skipped.push({ run_id, reason, failed: true });
        else pruning.removed.push(run_id);
      }
    } catch (error) {
      pruning.skipped.push({ run_id, reason: messageOf(error) });
    }
  }
  return pruning;
}

/** Says why, if it could not. The manifest goes last, so that what is left still counts as a run next time. */
function remove(directory: string): string | undefined {
  try {
    const contents = readdirSync(directory).filter((name) => name !== MANIFEST_FILE);
    for (const name of [...contents, "."]) rmSync(join(directory, name), { recursive: true, force: true });
    return undefined;
  } catch (error) {
    return `It could not be removed: ${whyUnwritable(error)}.`;
  }
}
