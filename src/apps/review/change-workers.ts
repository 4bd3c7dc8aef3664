// In a job that slices by change, a command with a workspace gets a tree of its own, and the others get windows.

import type { Worker } from "../../lead/job.js";
import { Mistakes } from "../../material/mistake.js";
import type { ChangeSlicerOptions } from "./changes/index.js";

function hasTree({ contract }: Worker): boolean {
  return contract.kind === "command" && contract.workspace === true;
}

/** What the workers need of the slicer. */
export function needsOf(workers: readonly Worker[]): Pick<ChangeSlicerOptions, "windows" | "treeWorkers"> {
  const readers = workers.filter((worker) => !hasTree(worker));
  return {
    windows: readers.length === 0 ? "none" : readers.every(({ hint }) => hint) ? "hints" : "gate",
    treeWorkers: workers.filter(hasTree).map(({ contract, matches }) => ({
      name: contract.worker,
      takes: (file) => matches({ windows: [{ ...file, start_line: 1 }] }),
    })),
  };
}

/** Keeps each worker to the slices that were made for it. */
export function onOwnSlices(workers: readonly Worker[]): Worker[] {
  const apart = workers.filter(hasTree).map(({ contract }) => contract.worker);
  return workers.map((worker, index) => {
    if (worker.after.some((name) => hasTree(worker) || apart.includes(name))) {
      const message =
        "A command with a workspace shares no slice of a change, so it comes neither before nor after another";
      throw new Mistakes([{ path: ["workers", index, "after"], message }]);
    }
    const matches: Worker["matches"] = (slice) =>
      hasTree(worker) ? slice.worker === worker.contract.worker : !slice.worker && worker.matches(slice);
    return { ...worker, matches };
  });
}

/** The worker that `slices.run` names. */
export function runnerAmong(workers: readonly Worker[], name: string): Worker {
  const runner = workers.find(
    ({ contract }) => contract.worker === name && contract.kind === "command" && contract.watch,
  );
  if (runner) return runner;
  throw new Mistakes([{ path: ["slices", "run"], message: "Name a worker that has a `command` and `watch: true`" }]);
}
