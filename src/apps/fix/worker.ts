import type { Workspace } from "../../workspace/workspace.js";
import type { Refused } from "./proof/proof.js";
import type { CheckRun } from "./proof/tallies.js";
import type { Sources } from "./sources.js";

/** What is to be mended. */
export interface Assignment {
  check: string;
  task?: string;
  sources: Sources;
  /** The scripts and the expected answers that the check uses. */
  checkFiles: ReadonlySet<string>;
  before: CheckRun;
}

export interface RefusedPatch extends Refused {
  /** Redacted. */
  diff: string;
}

/** Whatever changes the project. It is trusted with nothing: the proof judges what it leaves in the workspace. */
export interface Worker {
  /** The workspace holds the original project at the start of each try. */
  attempt(box: Workspace, last: RefusedPatch | undefined, attemptId: string): Promise<Effort>;
}

export interface Effort {
  /** How it went about it, for the report. */
  way: string;
  model: string | null;
  /** What went wrong on the way, if anything did. */
  problem?: string;
}
