import { PortholeError } from "../contract/errors.js";
import type { Fault } from "../contract/result.js";

/** A container has ended before its work had. A command that fails is a result; this is an error. */
export class SandboxLost extends PortholeError {
  constructor(readonly fault: Fault) {
    super("engine", `The workspace has ended: ${fault.reason}.`, "Open another.");
  }
}

/** For a caller to whom a lost container is one more way for an attempt to end. */
export function faultOf(error: unknown): Fault {
  if (error instanceof SandboxLost) return error.fault;
  throw error;
}

export function cancelled({ reason }: AbortSignal): Fault {
  return { failure: "cancelled", reason: typeof reason === "string" ? reason : "its parent had ended" };
}
