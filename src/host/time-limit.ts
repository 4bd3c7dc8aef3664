import { createContext, Script } from "node:vm";

let context: { action?: () => unknown } | undefined;
const CALL = new Script("action()");

/**
 * Calls `action`, and gives undefined if it had to be stopped. No timer or signal can end a regular expression that
 * backtracks on untrusted text, but V8's own limit on a script can.
 */
export function withinTime<T>(limitMs: number, action: () => T): { value: T } | undefined {
  context ??= createContext({});
  context.action = action;
  try {
    return { value: CALL.runInContext(context, { timeout: Math.ceil(limitMs) }) };
  } catch (error) {
    // This error belongs to the script's context, so it is no instance of our Error.
    if (Object(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
    throw error;
  } finally {
    context.action = undefined;
  }
}
