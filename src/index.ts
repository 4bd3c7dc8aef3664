/// <reference types="node" preserve="true" />
export { type ErrorCode, PortholeError } from "./contract/errors.js";
export type { RunEvent } from "./contract/events.js";
export {
  type Attempt,
  type Disagreement,
  exitCodeOf,
  type Finding,
  type Receipt,
  type RunResult,
  type SliceSummary,
  type TaskResult,
} from "./contract/result.js";
export type { Severity } from "./contract/severity.js";
export type { Citation } from "./contract/slice.js";
export type { JobDefinition, WorkerDefinition } from "./jobs/definition.js";
export { type ExecOptions, execExitCode, execJob } from "./jobs/exec/index.js";
export { loadJob } from "./jobs/load.js";
export { type ReviewOptions, reviewJob } from "./jobs/review/index.js";
export { type DryRun, dryRun, type RunOptions, resume, run } from "./jobs/run.js";
export { type TriageOptions, triageJob } from "./jobs/triage/index.js";
export { type Verification, type VerifyOptions, verify } from "./jobs/verify.js";
