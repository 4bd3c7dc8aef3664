// `porthole fix`: run the check, let a worker try, and keep its patch only on proof.
import type { Checked, FixReport } from "../../contract/fix.js";
import { failing } from "../../contract/tally.js";
import { clip } from "../../contract/text.js";
import type { Tree } from "../../contract/tree.js";
import { makeStagingFolder } from "../../host/staging.js";
import type { WorkspaceRun } from "../../lead/workspace-run.js";
import { redact } from "../../material/redact.js";
import { takeSnapshot } from "../../material/snapshot.js";
import { Checker } from "./checker.js";
import type { FixTerms } from "./options.js";
import { checkFiles } from "./proof/check-files.js";
import { protectedBy } from "./proof/file-rules.js";
import { Proof } from "./proof/proof.js";
import type { CheckRun } from "./proof/tallies.js";
import { FixRecord } from "./record.js";
import { readSources } from "./sources.js";
import { tryUntilProven } from "./tries.js";

const MAX_NAMED_TESTS = 20;

export interface FixOutcome {
  fix: FixReport;
  summary: string;
}

/** All that it reads of the folder is one copy, taken at the start. */
export async function mend(run: WorkspaceRun, terms: FixTerms & { timeoutSeconds?: number }): Promise<FixOutcome> {
  const { context } = run;
  const tree = await run.tree();
  const check = terms.check ?? (await ownTests(tree));
  const snapshot = await takeSnapshot(tree, makeStagingFolder(context.settings.env), context.signal);
  context.onClose(snapshot.remove);
  for (const entry of snapshot.tree.left_out) context.unread.set(entry.file, entry);
  const original = new Map(snapshot.tree.entries.map((entry) => [entry.path, entry]));
  const record = new FixRecord(run, snapshot);
  const conclude = (found: Omit<FixReport, "check">): FixOutcome => {
    const fix = { ...found, check: redact(check).text };
    const summary = summaryOf(fix);
    if (fix.outcome === "nothing-to-fix") record.beginAttempt().end({ accepted: true, says: summary, model: null });
    record.end(summary);
    return { fix, summary };
  };

  context.progress(`Running the check: ${clip(redact(check).text, 200)}`);
  const checker = new Checker(record, check, terms.timeoutSeconds !== undefined);
  const before = await checker.first(original);
  if (before.exit_code === 0) return conclude({ outcome: "nothing-to-fix", before: reportOf(before, 1), tries: [] });

  const sources = await readSources(original.values());
  const assignment = { check, task: terms.task, sources, before, checkFiles: checkFiles(check, sources) };
  const rules = { ...assignment, isProtected: protectedBy(terms.protect) };
  const proof = new Proof(rules, original, before, checker.again);
  if (!(await proof.failsSteadily()))
    return conclude({ outcome: "flaky", before: reportOf(before, proof.failures), tries: [] });

  const { tries, accepted } = await tryUntilProven({ run, record, terms, assignment, original, checker, proof });
  const found = { before: reportOf(before, proof.failures), tries };
  if (!accepted) return conclude({ ...found, outcome: tries.at(-1)?.rule === "flaky" ? "flaky" : "not-fixed" });
  const { after, passes, ...proven } = accepted;
  return conclude({ ...found, outcome: "fixed", after: reportOf(after, passes), ...proven });
}

/** What `porthole test` would run, with the runner asked to name each test. */
async function ownTests(tree: Tree): Promise<string> {
  const [{ planTests }, { ProjectFiles }] = await Promise.all([
    import("../../workspace/install/plan.js"),
    import("../../workspace/install/project-files.js"),
  ]);
  const words = planTests(new ProjectFiles(tree)).verboseCommand;
  return (words[0] === "sh" && words[2]) || words.join(" ");
}

function reportOf({ exit_code, tally }: CheckRun, runs: number): Checked {
  const tests = tally && { passed: tally.passed, failed: tally.failed, skipped: tally.skipped };
  const names = failing(tally).slice(0, MAX_NAMED_TESTS);
  return { exit_code, tests, failing: names.map((name) => redact(name).text), runs };
}

function summaryOf({ outcome, tries }: FixReport): string {
  const count = tries.length === 1 ? "1 try" : `${tries.length} tries`;
  return {
    fixed: `A patch was accepted, after ${count}.`,
    "nothing-to-fix": "The check passes, so there is nothing to fix.",
    "not-fixed": `No patch was accepted, in ${count}.`,
    flaky: "The check is flaky: it fails only now and then, so it proves nothing. No patch was accepted.",
  }[outcome];
}
