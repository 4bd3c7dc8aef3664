import { basename } from "node:path";
import { PortholeError } from "../contract/errors.js";
import type { Slicer, Window } from "../contract/slice.js";
import type { JobDefinition } from "../jobs/definition.js";
import { settingsFrom } from "../options/settings.js";
import { type RunState, stateOf } from "../runs/list.js";
import { MANIFEST_FILE, type Manifest, readManifest, readSlicing, SLICES_FILE } from "../runs/read.js";
import { findRun } from "../runs/store.js";
import type { Trace } from "../runs/trace.js";
import { checkAnswers } from "../runs/verify/answers.js";
import { Audit, type Remark } from "../runs/verify/audit.js";
import { checkFiles, checkResult, checkTrace } from "../runs/verify/hashes.js";
import { checkInputs } from "../runs/verify/inputs.js";
import { checkTrees } from "../runs/verify/trees.js";
import { compileJob } from "./compile.js";

export interface VerifyOptions {
  runsDir?: string;
  /** The digest that the run printed. Without it, a record that was rewritten as a consistent whole passes. */
  digest?: string;
}

export interface Verification {
  format: 1;
  run_id: string;
  /** Nothing was altered, and no window of an input, and no file of a workspace, has changed. */
  ok: boolean;
  state: RunState;
  /** The hash of the trace's last line. */
  digest: string | null;
  checked: { trace_lines: number; files: number; answers: number; windows: number; tree_entries: number };
  /** Files of the record, by their paths in the run's directory. */
  altered: Remark[];
  changed_inputs: Remark[];
  unchecked: Remark[];
}

/** Checks a run, given by its id or its directory, or else the latest. It needs no engine and no model. */
export async function verify(name?: string, { runsDir, digest }: VerifyOptions = {}): Promise<Verification> {
  if (digest !== undefined && !/^[0-9a-f]{64}$/i.test(digest))
    throw new PortholeError("usage", `"${digest}" is not a digest.`, "Copy its 64 characters from the run's report.");
  const directory = findRun(settingsFrom({ runsDir, env: {} }).runsDir, name);
  const audit = new Audit(directory);

  const trace = checkTrace(audit, digest?.toLowerCase());
  checkFiles(audit, trace);
  const manifest = audit.isSound(MANIFEST_FILE) ? audit.read(readManifest) : undefined;
  const result = checkResult(audit, trace);
  const windows = await checkAnswers(audit, trace, manifest);
  const changed_inputs = await changedInputs(audit, manifest, trace, windows);

  const { altered, unchecked, checked } = audit;
  return {
    format: 1,
    run_id: manifest?.run_id ?? basename(directory),
    ok: altered.length + changed_inputs.length === 0,
    state: altered.length > 0 ? "damaged" : stateOf(directory, result),
    digest: trace.digest,
    checked,
    altered,
    changed_inputs,
    unchecked,
  };
}

/** `given` holds what workers saw beyond the slices: windows that were widened or granted. */
async function changedInputs(
  audit: Audit,
  manifest: Manifest | undefined,
  trace: Trace,
  given: Window[],
): Promise<Remark[]> {
  const slicing = audit.isSound(SLICES_FILE) ? audit.read(readSlicing) : undefined;
  const slicer = manifest && (await slicerOf(manifest));
  if (!slicing || !slicer) {
    audit.unchecked.push({ file: "the inputs", reason: "cannot be read again, since the record of them is damaged" });
    return [];
  }
  const windows = [...slicing.slices.flatMap((slice) => slice.windows), ...given];
  const inWindows = await checkInputs(audit, slicer, slicing.inputs, windows);
  const inTrees = await checkTrees(audit, slicer, slicing, trace);
  return [...inWindows, ...inTrees.filter(({ file }) => !inWindows.some((known) => known.file === file))];
}

/** Only the kind of slicer is taken from the stored job. Its globs are not expanded, and its workers are not needed. */
async function slicerOf({ job }: Manifest): Promise<Slicer> {
  const { by } = (job.definition.slices ?? {}) as { by?: unknown };
  const slices: JobDefinition["slices"] = { by: by === "signal" || by === "change" ? by : "file" };
  return (await compileJob({ inputs: ["."], slices, workers: [{ name: "none", command: ["true"] }] })).slicer;
}
