// What a caller gives one run beside its options: streams, and places for files.
import { PortholeError } from "../contract/errors.js";
import type { Slicing } from "../contract/slice.js";
import { checkDestination, refusePlantedLink } from "../host/destination.js";
import type { Job } from "../lead/job.js";
import { checkOutFolder } from "../material/returned/index.js";
import type { Caller } from "../workspace/scope.js";

export function splitCaller<Arguments extends Caller>(given: Arguments): [Caller, Omit<Arguments, keyof Caller>] {
  const { signal, onEvent, stdin, stdout, stderr, out, patch, ...rest } = given;
  return [{ signal, onEvent, stdin, stdout, stderr, out, patch }, rest];
}

/** Finds what cannot be done before the run, and not after it. */
export function checkCaller({ stdin, out, patch }: Caller, job: Job, { slices }: Slicing): void {
  const workers = slices.flatMap((slice) => job.workers.filter((worker) => worker.matches(slice)));
  const requireOne = (what: string, count: number, kind: string, remedy: string) => {
    if (count !== 1) throw new PortholeError("usage", `${what} needs one ${kind}, and this run has ${count}.`, remedy);
  };
  const commands = workers.filter(({ contract }) => contract.kind === "command").length;
  if (stdin) requireOne("stdin", commands, "command", "Give the job one command, and `slices: { by: all }`.");
  if (out === undefined && patch === undefined) return;

  const workspaces = workers.filter(({ contract }) => contract.workspace);
  const flag = out === undefined ? "--patch" : "--out";
  const remedy = "Give one worker `workspace: true`, and the job `slices: { by: all }`.";
  requireOne(flag, workspaces.length, "workspace", remedy);
  if (workspaces.some(({ review }) => review)) {
    const message = `${flag} would save a worker's changes before its reviewer has seen them.`;
    throw new PortholeError("usage", message, "Take `patch` from the result, where it is only if the reviewer agreed.");
  }
  if (patch !== undefined) checkDestination(patch, "Give --patch another file.");
  if (out === undefined) return;
  refusePlantedLink(out, "Give --out another folder.");
  checkOutFolder(out, job.slicer.roots);
}
