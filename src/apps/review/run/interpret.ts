// Makes findings, and gaps, of what the two sides did.
import { fingerprintOf } from "../../../contract/fingerprint.js";
import type { Finding, TaskResult } from "../../../contract/result.js";
import { clip } from "../../../contract/text.js";
import type { TreeRef } from "../../../contract/tree.js";
import type { Interpreter } from "../../../lead/interpreter.js";
import type { Slices } from "../../../lead/slices.js";
import { type Blame, blame, type ChangedFile } from "./blame.js";
import { changedFiles } from "./changed-files.js";
import { type Comparison, compare, type Difference, type Side } from "./compare.js";

const MAX_QUOTE_CHARS = 300;

interface Compared extends Comparison {
  slice_id: string;
  worker: string;
  tree: TreeRef;
}

/** What each side did by itself is no finding. `reading` interprets the rest of the review. */
export function interpretRun(reading: Interpreter, isExcluded: (rule: string) => boolean): Interpreter {
  return {
    ...reading,
    async sift(findings, run) {
      const isOfASide = ({ slice_id }: Finding) => run.slices.get(slice_id ?? "")?.tree?.commit !== undefined;
      const read = await reading.sift(
        findings.filter((finding) => !isOfASide(finding)),
        run,
      );
      const compared = comparedIn(run.slices, run.results);
      const differences = compared?.differences.filter(({ rule }) => !isExcluded(rule)) ?? [];
      if (!compared || differences.length === 0) return read;
      const files = await changedFiles(compared.tree);
      return [...read, ...differences.map((difference) => findingOf(difference, files, compared))];
    },
    unread(run) {
      const gaps = comparedIn(run.slices, run.results)?.gaps ?? [];
      return [...reading.unread(run), ...gaps.map((reason) => ({ file: ".", reason, required: true }))];
    },
  };
}

/** Undefined if the change was not run, as in a dry run. */
function comparedIn(slices: Slices, results: readonly TaskResult[]): Compared | undefined {
  const sides = [...slices].filter(([, { tree }]) => tree?.commit);
  const [base, change] = [false, true].map((isChange) => {
    const [id, slice] = sides.find(([, { tree }]) => Boolean(tree?.base) === isChange) ?? [];
    const task = results.find(({ slice_id }) => slice_id === id);
    return { task, tree: slice?.tree, side: sideOf(task, slice?.facts?.tests === true) };
  });
  if (!base || !change?.task || !change.tree) return undefined;
  const { slice_id, worker } = change.task;
  return { ...compare(base.side, change.side), slice_id, worker, tree: change.tree };
}

function sideOf(task: TaskResult | undefined, hasTests: boolean): Side {
  const acts = task?.watch?.findings ?? [];
  if (!task?.accepted || !task.command) return { acts, failure: task?.reason ?? "it was not run" };
  return { acts, ...(hasTests && { tests: { exitCode: task.command.exit_code ?? 1, tally: task.tally } }) };
}

function findingOf(difference: Difference, files: ChangedFile[], { slice_id, worker }: Compared): Finding {
  const { rule, severity, identity, seen_by, process, script } = difference;
  const blamed = blame(difference, files);
  const { line } = blamed;
  return {
    fingerprint: fingerprintOf(rule, "", identity),
    rule,
    severity,
    finding: sentenceOf(difference, blamed),
    citations: line ? [{ ...line, text: line.text.slice(0, MAX_QUOTE_CHARS) }] : [],
    slice_id,
    workers: [worker],
    ...(seen_by && { seen_by }),
    ...(process && { process }),
    ...(script && { script }),
  };
}

function sentenceOf({ deed, seen_by, script }: Difference, { origin, line, isBump }: Blame): string {
  if (!seen_by) return `${deed}${isBump && line ? `, with \`${clip(line.text.trim().replace(/,$/, ""), 100)}\`` : ""}.`;
  const who = origin?.installing
    ? `The install of ${origin.package}, by \`${origin.script}\`,`
    : origin
      ? `A process that had just loaded ${origin.package} (${origin.script})`
      : (script ?? "The change");
  return `${who} ${deed}. The base did not.`;
}
