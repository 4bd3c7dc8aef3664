import { messageOf, type PortholeError } from "../contract/errors.js";
import { printable } from "../contract/text.js";

/** An error as the operator reads it: the cause, then the remedy. */
export function explain(error: unknown): string {
  const remedy = isOwn(error) ? error.remedy : "This is a fault in porthole. PORTHOLE_DEBUG=1 shows where.";
  const stack = process.env.PORTHOLE_DEBUG && error instanceof Error ? `\n${error.stack}` : "";
  return `${`porthole: ${messageOf(error)}\n${remedy}${stack}`.split("\n").map(printable).join("\n")}\n`;
}

/** By its name, since each bundle has its own copy of the class. */
function isOwn(error: unknown): error is PortholeError {
  return error instanceof Error && error.name === "PortholeError";
}
