import type { Finding, TaskResult } from "../contract/result.js";
import type { Severity } from "../contract/severity.js";
import type { Input, Unread } from "../contract/slice.js";
import { asUnread, reportIn } from "../validator/unchecked.js";
import type { Worker } from "./job.js";
import type { Slices } from "./slices.js";

/** A worker's finding before it has a fingerprint, which is made from its first citation. */
export type DraftFinding = Omit<Finding, "fingerprint"> & { slice_id: string };

/** What answers mean for one kind of input. It comes with the slicer, since the lead knows no kind. */
export interface Interpreter {
  /** Chooses a finding's first citation, and adds what its slice says of it. */
  refine(finding: DraftFinding, slices: Slices): DraftFinding;
  /** Which of all the run's findings stand. They are suppressed and merged afterwards. */
  sift(findings: Finding[], run: SiftedRun): Promise<Finding[]>;
  /** What the answers leave unread of the slices. */
  unread(run: AnsweredRun): Unread[];
}

export interface SiftedRun {
  slices: Slices;
  inputs: readonly Input[];
  results: readonly TaskResult[];
  /** The fingerprints that the operator has accepted. */
  suppress: ReadonlySet<string>;
}

export interface AnsweredRun {
  slices: Slices;
  workers: readonly Worker[];
  results: readonly TaskResult[];
  failOn: Severity;
}

/** Takes each answer as it is. */
export const LITERAL: Interpreter = {
  refine: (finding) => finding,
  sift: async (findings) => findings,
  unread({ workers, results, failOn }) {
    const reporters = workers.filter(({ contract }) => contract.kind === "command" && contract.sarif);
    return results.flatMap((task) => {
      const worker = reporters.find(({ contract }) => contract.worker === task.worker);
      return worker ? reportIn(task).unchecked.map((entry) => asUnread(entry, worker.hint ? undefined : failOn)) : [];
    });
  },
};
