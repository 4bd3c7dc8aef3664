// The words for a limit that has been reached.
import type { Budget, Contract } from "../contract/contract.js";
import type { Limit } from "../contract/frames.js";

/** Names a limit, and the flag and the job's field that raise it. */
export function describeLimit(limit: Limit | "time", budget: Budget): string {
  const [what, flag, field] = {
    memory: [`${budget.memory_mb} MB of memory`, "memory", "memory_mb"],
    time: [`${Math.ceil(budget.seconds)} s`, "timeout", "seconds"],
    processes: [`${budget.processes} processes and threads`, "processes", "processes"],
    scratch: [`${budget.scratch_mb} MB of new files`, "scratch", "scratch_mb"],
  }[limit];
  return `the limit of ${what} (raise it with --${flag}, or with budget.${field} in a job)`;
}

export function limitWarning(limit: Limit, { worker, budget }: Contract): string {
  return `"${worker}" ran into ${describeLimit(limit, budget)}.`;
}
