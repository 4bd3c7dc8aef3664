// `fix`: a worker changes a copy of a folder, and its patch is accepted only on proof.
import { type ExecOptions, execJob } from "../apps/exec/index.js";
import { checkTerms, type FixTerms } from "../apps/fix/options.js";
import type { RunResult } from "../contract/result.js";
import { type RunOptions, startWorkspaceRun } from "./run.js";

export interface FixOptions extends FixTerms, Omit<ExecOptions, "command" | "watch"> {}

/**
 * The result's `fix` says what became of it, and is absent only if the run was interrupted. `patch` and `out` are
 * written only for an accepted patch. A command or an agent prints to `stderr`.
 */
export async function fix(
  described: FixOptions = {},
  options: Omit<RunOptions, "stdin" | "stdout" | "withModel"> = {},
): Promise<RunResult> {
  checkTerms(described);
  const { install = described.check === undefined } = described;
  const job = execJob({ ...described, install, command: ["true"], watch: undefined });
  const [run, { mend }] = [await startWorkspaceRun("fix", job, options), await import("../apps/fix/index.js")];
  try {
    const outcome = await mend(run, described);
    return await run.finish((result) => ({ ...result, ...outcome }));
  } catch (error) {
    if (run.context.interrupted) return run.finish((result) => ({ ...result, summary: "No patch was accepted." }));
    await run.finish().catch(() => {});
    throw error;
  }
}
