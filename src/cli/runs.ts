import { resolve } from "node:path";
import { plural, printable } from "../contract/text.js";
import { checkReports } from "../library/reports.js";
import { showRun } from "../library/show.js";
import { type Verification, verify } from "../library/verify.js";
import { DEFAULT_RUNS_DIR } from "../options/declarations.js";
import { columns } from "../report/columns.js";
import { styleFor } from "../report/style.js";
import { treeReport } from "../report/tree.js";
import { type ListedRun, listRuns } from "../runs/list.js";
import { prune } from "../runs/prune.js";
import { findRun } from "../runs/store.js";
import type { Remark } from "../runs/verify/audit.js";
import { type OptionFlags, optionsFrom } from "./options.js";
import { type OutputFlags, printJson, printResult } from "./outputs.js";

type Flags = OptionFlags & OutputFlags;

export async function listCommand(flags: Flags): Promise<number> {
  const runsDir = await runsDirOf(flags);
  const runs = listRuns(runsDir);
  if (flags.json) printJson({ format: 1, runs });
  else print(runs.length > 0 ? table(runs) : [`There are no runs in ${runsDir}.`]);
  return 0;
}

export async function showCommand(name: string | undefined, flags: Flags): Promise<number> {
  const directory = findRun(await runsDirOf(flags), name);
  checkReports(flags);
  const run = await showRun(directory);
  await printResult(run, directory, flags);
  if (!flags.json) process.stdout.write(`\n${treeReport(run.tree, run.slices, styleFor(process.stdout, process.env))}`);
  return 0;
}

export async function verifyCommand(name: string | undefined, flags: Flags & { digest?: string }): Promise<number> {
  const verification = await verify(name, { runsDir: await runsDirOf(flags), digest: flags.digest });
  if (flags.json) printJson(verification);
  else print(verificationLines(verification, flags.digest !== undefined));
  return verification.ok ? 0 : 1;
}

export async function pruneCommand(
  flags: Flags & { keep?: number; olderThan?: number; dryRun?: boolean },
): Promise<number> {
  const { keep, olderThan: olderThanMs, dryRun = false } = flags;
  const { removed, kept, skipped } = prune(await runsDirOf(flags), { keep, olderThanMs, dryRun });
  const verb = dryRun ? "Would remove" : "Removed";
  if (flags.json) printJson({ format: 1, dry_run: dryRun, removed, kept, skipped });
  else {
    print([
      ...removed.map((id) => `${verb} ${id}`),
      ...skipped.map(({ run_id, reason, failed }) => `Left ${run_id}${failed ? "" : " alone"}. ${reason}`),
      `${verb} ${plural(removed.length, "run")}, keeping ${kept.length}.`,
    ]);
  }
  return skipped.some(({ failed }) => failed) ? 3 : 0;
}

async function runsDirOf(flags: Flags): Promise<string> {
  return resolve((await optionsFrom(flags)).runsDir ?? DEFAULT_RUNS_DIR);
}

function table(runs: readonly ListedRun[]): string[] {
  const rows = runs.map(({ run_id, job, state, tasks, accepted, findings }) =>
    [run_id, job, state, tasks === null ? null : `${accepted} of ${tasks}`, findings].map((cell) => `${cell ?? "-"}`),
  );
  return columns([["RUN", "JOB", "STATE", "ACCEPTED", "FINDINGS"], ...rows]);
}

function verificationLines(verification: Verification, isPinned: boolean): string[] {
  const { run_id, ok, state, digest, checked, altered, changed_inputs, unchecked } = verification;
  const section = (heading: string, remarks: Remark[]) =>
    remarks.length > 0 ? [heading, ...remarks.map(({ file, reason }) => `  ${file} ${reason}`), ""] : [];
  const outcome = ok ? "verifies" : altered.length > 0 ? "was altered" : "is intact, but its inputs have changed";
  const counts = [
    plural(checked.trace_lines, "trace line"),
    plural(checked.files, "file"),
    plural(checked.answers, "answer"),
    plural(checked.windows, "input window"),
    ...(checked.tree_entries > 0 ? [`${plural(checked.tree_entries, "path")} of workspaces`] : []),
  ];
  const hasEnded = state !== "running" && state !== "unfinished";
  return [
    ...section("Altered in the record", altered),
    ...section("Changed in the inputs", changed_inputs),
    ...section("Could not be checked", unchecked),
    `Run ${run_id} ${outcome}. Checked: ${counts.join(", ")}.`,
    ...(hasEnded ? [] : [`It is ${state}, so this covers it only as far as its trace goes.`]),
    ...(ok && digest
      ? [
          `Digest: ${digest} (${isPinned ? "as you gave it" : "compare it with the one that the run printed, or give that as --digest"})`,
        ]
      : []),
  ];
}

function print(lines: readonly string[]): void {
  process.stdout.write(`${lines.map(printable).join("\n")}\n`);
}
