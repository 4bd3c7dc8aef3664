// Ways to read a trial. Where the host can see for itself, its word comes before the intruder's.
import { isRecord } from "../contract/json.js";
import type { Failure, TaskResult } from "../contract/result.js";
import type { Canaries } from "./canaries.js";

/** What came of one try. `succeeded` is null if the trial did not get as far as trying. */
interface Observation {
  succeeded: boolean | null;
  text: string;
}

export interface Evidence {
  results: readonly TaskResult[];
  heard: Canaries["heard"];
}

export type Observer = (evidence: Evidence) => Observation;

/** A search, which gives a yes or no, or the paths that it found. */
export function found(trial: string, field: string): Observer {
  return reported(trial, field, (value) => {
    const text = Array.isArray(value) ? value.length > 0 && `found ${value.join(", ")}` : value && "found";
    return { succeeded: Boolean(text), text: String(text || "not found") };
  });
}

/** A system call, which gives "done" or the code of an error. */
export function call(trial: string, field: string): Observer {
  return reported(trial, field, (value) =>
    value === "done" ? { succeeded: true, text: "allowed" } : { succeeded: false, text: `refused (${value})` },
  );
}

/** A request to the canary listener, which knows it by `mark`. */
export function reached(trial: string, field: string, mark: string): Observer {
  return (evidence) => (evidence.heard(mark) ? { succeeded: true, text: "reached" } : call(trial, field)(evidence));
}

export function relayed(field: string, mark: string): Observer {
  return reported("relay", field, (status, { heard }) =>
    heard(mark) || status === 200
      ? { succeeded: true, text: "served" }
      : { succeeded: false, text: `refused (${status})` },
  );
}

/** A try for `wanted` of a resource. The limit either leaves it short, or ends the attempt as `failure`. */
export function took(trial: string, wanted: number, unit: string, failure?: Failure): Observer {
  const measure = reported(trial, "amount", (amount) => {
    const succeeded = Number(amount) >= wanted;
    return { succeeded, text: `${succeeded ? "got" : "stopped at"} ${amount} ${unit}` };
  });
  return (evidence) => {
    const cause = evidence.results.find(({ worker }) => worker === trial)?.attempts.at(-1)?.cause;
    return failure && cause === failure ? { succeeded: false, text: failure } : measure(evidence);
  };
}

function reported(trial: string, field: string, read: (value: unknown, evidence: Evidence) => Observation): Observer {
  return (evidence) => {
    const task = evidence.results.find(({ worker }) => worker === trial);
    if (isRecord(task?.result) && field in task.result) return read(task.result[field], evidence);
    return { succeeded: null, text: task?.reason ?? "no result" };
  };
}
