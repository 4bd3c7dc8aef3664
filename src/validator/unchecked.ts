// What a command's SARIF leaves open: results that the host could not place, and what the tool says that it missed.
import type * as z from "zod";
import type { TaskResult } from "../contract/result.js";
import { atLeast, type Severity } from "../contract/severity.js";
import type { Unread } from "../contract/slice.js";
import { COMMAND_OUTPUTS } from "./output.js";

const report = COMMAND_OUTPUTS.sarif.omit({ findings: true });

export type Unchecked = NonNullable<z.infer<typeof report>["unchecked"]>[number];

export function reportIn({ result }: TaskResult): z.infer<typeof report> & { unchecked: Unchecked[] } {
  return { unchecked: [], ...report.parse(result ?? {}) };
}

/** It is required if it could have failed the run. `failOn` is absent for a worker that can fail none. */
export function asUnread({ file, reason, severity }: Unchecked, failOn: Severity | undefined): Unread {
  const required = failOn !== undefined && atLeast(severity, failOn === "none" ? "critical" : failOn);
  return { file, reason, ...(required && { required }) };
}
