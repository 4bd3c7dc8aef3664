/// <reference types="node" preserve="true" />

export { type ExecOptions, execExitCode, execJob } from "./apps/exec/index.js";
export type { Analyser, SemgrepRules } from "./apps/review/analysers.js";
export { type ReviewOptions, type RunSettings, reviewJob } from "./apps/review/index.js";
export { loadSemgrepRules } from "./apps/review/rules.js";
export { type TriageOptions, triageJob } from "./apps/triage/index.js";
export { type ErrorCode, PortholeError } from "./contract/errors.js";
export type { RunEvent } from "./contract/events.js";
export type { FixReport } from "./contract/fix.js";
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
export type { Citation, Input, Unread } from "./contract/slice.js";
export type { JobDefinition, WorkerDefinition } from "./jobs/definition.js";
export { type FixOptions, fix } from "./library/fix.js";
export { loadJob } from "./library/load.js";
export { type ReportFiles, writeReports } from "./library/reports.js";
export { type DryRun, dryRun, type RunOptions, resume, run } from "./library/run.js";
export { type Verification, type VerifyOptions, verify } from "./library/verify.js";
export { type OpenWorkspace as Workspace, openWorkspace, type WorkspaceOptions } from "./library/workspace.js";
export type { CommandOptions } from "./workspace/command.js";
export type { CommandResult } from "./workspace/sandbox.js";
