// A worker that is somebody else's program.
import { stripVTControlCharacters } from "node:util";
import { clip } from "../../contract/text.js";
import { tellingLines } from "../../material/excerpt.js";
import type { Assignment, RefusedPatch, Worker } from "./worker.js";

const MAX_OUTPUT_CHARS = 6000;
const MAX_DIFF_CHARS = 3000;

const RULES = `Mend the cause, in the project's own code. The change is judged in a fresh copy by the original tests, \
so do not edit tests, the check, their settings or the dependencies, and do not special-case what the tests ask.`;

export function commandWorker(name: string, command: string[], assignment: Assignment): Worker {
  return {
    async attempt(box, last) {
      const { stderr } = box.scope.caller;
      const env = { PORTHOLE_TASK: taskText(assignment, last) };
      const end = await box.exec(command, { env, pipeTo: { stdout: stderr, stderr } });
      const how = end.stopped === "timeout" ? "ran out of time" : `exited with code ${end.exit_code}`;
      const problem = `The worker ${how}. ${tellingLines(end.stderr || end.stdout).at(-1) ?? ""}`.trim();
      return { way: `ran ${name}`, model: null, problem: end.exit_code === 0 ? undefined : problem };
    },
  };
}

function taskText({ task, check, before }: Assignment, last: RefusedPatch | undefined): string {
  const parts = [
    `Make this check pass: ${check}`,
    task,
    RULES,
    `The check now exits with code ${before.exit_code}, and prints:\n${ends(before.output)}`,
    last && `Your last patch was refused, and has been undone: ${last.reason}.`,
    last?.diff && `It was:\n${clip(last.diff, MAX_DIFF_CHARS)}`,
    last?.after?.exit_code && `With it the check printed:\n${ends(last.after.output)}`,
  ];
  return parts.filter(Boolean).join("\n\n").replaceAll("\0", "");
}

/** Runners tell of a failure first or last. */
function ends(output: string): string {
  const text = stripVTControlCharacters(output).trim();
  if (text.length <= MAX_OUTPUT_CHARS) return text;
  return `${text.slice(0, MAX_OUTPUT_CHARS / 3)}\n[…]\n${text.slice((-MAX_OUTPUT_CHARS * 2) / 3)}`;
}
