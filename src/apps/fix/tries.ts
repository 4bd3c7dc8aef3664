// The loop of a fix: a worker tries, the proof judges, and a refused patch goes back with the reason.
import type { FixReport } from "../../contract/fix.js";
import type { Change } from "../../contract/tree.js";
import type { WorkspaceRun } from "../../lead/workspace-run.js";
import { ignoreFilesUnder } from "../../material/ignore-rules.js";
import { redact } from "../../material/redact.js";
import type { Returned } from "../../material/returned/index.js";
import { PATCH_TOO_LARGE, saveChanges } from "../../workspace/files-out.js";
import { SandboxLost } from "../../workspace/lost.js";
import { ChangesRefused, type Workspace } from "../../workspace/workspace.js";
import type { Checker } from "./checker.js";
import { isLitter } from "./file-kinds.js";
import { hire } from "./hire.js";
import type { FixTerms } from "./options.js";
import { type Entries, keeping, shownPatch, treeOf } from "./patch.js";
import type { Accepted, Proof, Refused } from "./proof/proof.js";
import type { FixRecord } from "./record.js";
import { Workbench } from "./workbench.js";
import type { Assignment, Effort, RefusedPatch } from "./worker.js";

interface Case {
  run: WorkspaceRun;
  record: FixRecord;
  terms: FixTerms;
  assignment: Assignment;
  original: Entries;
  checker: Checker;
  proof: Proof;
}

interface Tries extends Pick<FixReport, "tries"> {
  accepted?: Accepted & Pick<FixReport, "patch" | "patch_is_partial">;
}

/** The caller's `out` and `patch` are written only for an accepted patch. */
export async function tryUntilProven(given: Case): Promise<Tries> {
  const { run, record, terms, assignment, original } = given;
  const { context } = run;
  const tree = treeOf(original);
  const { worker, attempts, tools, equip } = await hire(context, terms, assignment, () =>
    record.open("traced", { tree }),
  );
  const bench = new Workbench(async () => equip(await record.open("worker", { tree, tools })));
  const tries: FixReport["tries"] = [];
  try {
    for (let last: RefusedPatch | undefined; tries.length < attempts && last?.rule !== "flaky"; ) {
      if (record.tokensSpent >= context.settings.maxTokens) {
        context.warn("No more tries are made, since the tokens that --max-tokens allows are spent.");
        break;
      }
      const box = await bench.ready();
      const attempt = record.beginAttempt();
      context.progress(`Try ${tries.length + 1} of ${attempts}`);
      const work = () => worker.attempt(box, last, attempt.id);
      const judged = await judgeWork(given, bench, box, work);
      const { effort, shown } = judged;
      const { way, model } = effort;

      if ("accepted" in judged) {
        const effects = { ...(await saveChanges(judged.patch, context.caller)), patch: shown?.patch };
        const { tokens } = attempt.end({ accepted: true, says: "The check passes with the patch.", model, ...effects });
        tries.push({ way, model, tokens, rule: null, reason: null });
        return { tries, accepted: { ...judged.accepted, ...shown } };
      }
      const { refused, patch } = judged;
      const reason = redact([refused.reason, effort.problem].filter(Boolean).join(". ").replace(/\.$/, "")).text;
      const { tokens } = attempt.end({ accepted: false, says: reason, model, changes: patch?.changes });
      tries.push({ way, model, tokens, rule: refused.rule, reason });
      context.progress(`Refused: ${reason}`);
      last = { ...refused, reason, diff: shown?.patch ?? "" };
    }
    return { tries };
  } finally {
    await bench.close();
  }
}

type Judged = { effort: Effort; shown?: Pick<FixReport, "patch" | "patch_is_partial"> } & (
  | { accepted: Accepted; patch: Returned }
  | { refused: Refused; patch?: Returned }
);

async function judgeWork(given: Case, bench: Workbench, box: Workspace, work: () => Promise<Effort>): Promise<Judged> {
  let effort: Effort = { way: "was cut short", model: null };
  let returned: Returned;
  try {
    effort = await work();
    returned = await bench.takeChanges(box);
  } catch (error) {
    if (given.run.context.signal.aborted || !(error instanceof SandboxLost || error instanceof ChangesRefused))
      throw error;
    return {
      effort: { ...effort, problem: error.message },
      refused: { rule: "no-change", reason: "it left no patch" },
    };
  }

  const patch = keeping({ ...returned, before: given.original }, belongsIn(box, given.checker));
  const shown = await shownPatch(patch);
  if (!shown) return { effort, refused: { rule: "too-large", reason: PATCH_TOO_LARGE } };
  const verdict = await given.proof.judge(patch);
  return "rule" in verdict ? { effort, patch, shown, refused: verdict } : { effort, patch, shown, accepted: verdict };
}

/** An agent's own files, and what running the tests leaves behind, are no part of a patch. */
function belongsIn({ plan }: Workspace, { written }: Checker): (change: Change) => boolean {
  const isIgnored = ignoreFilesUnder(plan.folder ?? ".");
  const liesInIgnored = (path: string) =>
    path.split("/").some((_, at, names) => isIgnored(names.slice(0, at + 1).join("/"), at < names.length - 1));
  return ({ path, change }) => {
    const signs = [change === "added", written.has(path), liesInIgnored(path)];
    return !isLitter(path) && signs.filter(Boolean).length < 2;
  };
}
