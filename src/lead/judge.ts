import { messageOf } from "../contract/errors.js";
import type { Fault, TaskResult } from "../contract/result.js";
import { endLineOf } from "../contract/slice.js";
import { patchedTree, type Returned } from "../material/returned/index.js";
import { type NamedWindow, nameWindows } from "../material/stage.js";
import { claimsIn } from "../validator/claims.js";
import { type Answer, type Verdict, validate } from "../validator/validate.js";
import { standardFor } from "./attempt/briefing.js";
import { checkHelper } from "./job.js";
import type { RunChild, Task } from "./task.js";

/** The ends of a check that the result can have brought about. Any other says nothing of the result. */
const OBJECTIONS: readonly (string | null)[] = ["command-failed", "timeout", "out-of-memory", "output-flood"];

/** What a shell exits with when a program is missing, or cannot be run. */
const NOT_STARTED: readonly unknown[] = [126, 127];

interface Submission {
  answer: Answer;
  windows: readonly NamedWindow[];
  /** The changes in its workspace. Checks run on the tree with these on it. */
  returned?: Returned;
  /** A check that is a command joins these. */
  children: TaskResult[];
}

/** The validator's checks, and then the user's. A fault if one of those could not judge the answer. */
export async function judge(runChild: RunChild, task: Task, submission: Submission): Promise<Verdict | Fault> {
  const { answer, windows, returned, children } = submission;
  const verdict = await validate(answer, task.worker.output, standardFor(task, windows));
  if (!verdict.accepted) return verdict;
  const { value } = verdict;

  for (const [index, check] of task.worker.checks.entries()) {
    let reason: string | null | undefined;
    if (typeof check === "function") {
      reason = await (async () => check(value))().catch((error: unknown) => `it threw: ${messageOf(error)}`);
    } else {
      const place = returned
        ? { tree: patchedTree(returned), input: citingFiles(value, windows, false) }
        : { slice: { ...task.slice, windows: [...windows] }, input: citingFiles(value, nameWindows(windows), true) };
      const result = await runChild(task, { worker: checkHelper(task.worker, check.command), ...place });
      children.push(result);
      reason = result.reason;
      if (reason && !isObjection(result)) {
        const failure = task.signal.aborted ? "cancelled" : "check-broken";
        return { failure, reason: `check ${index + 1} could not be run: ${reason}` };
      }
    }
    if (reason) return { accepted: false, check: "user-check", reason: `check ${index + 1}: ${reason}`, value };
  }
  return verdict;
}

function isObjection({ attempts, command }: TaskResult): boolean {
  return OBJECTIONS.includes(attempts.at(-1)?.cause ?? null) && !NOT_STARTED.includes(command?.exit_code);
}

/** The result with citations that a check can open: by its own name for each file, and by the line in that file. */
function citingFiles(value: unknown, windows: readonly NamedWindow[], areCut: boolean): unknown {
  const copy = JSON.parse(JSON.stringify(value ?? null));
  for (const { evidence } of claimsIn(copy)) {
    for (const [index, reference] of evidence.entries()) {
      const [, file, digits] = /^(.+):(\d+)$/s.exec(String(reference)) ?? [];
      const line = Number(digits);
      const window = windows.find((own) => own.file === file && own.start_line <= line && line <= endLineOf(own));
      if (window) evidence[index] = `${window.name}:${areCut ? line - window.start_line + 1 : line}`;
    }
  }
  return copy;
}
