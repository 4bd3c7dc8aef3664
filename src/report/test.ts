import type { Effects } from "../contract/result.js";
import { describeCounts } from "../contract/tally.js";
import type { Style } from "./style.js";

/** The last line of `porthole test`. */
export function tallyLine({ tally, command }: Effects, style: Style): string {
  const hasFailed = command?.exit_code !== 0;
  if (!tally) {
    const why = hasFailed
      ? "no test runner gave a result"
      : "the command succeeded, but printed no counts that porthole knows";
    return style(hasFailed ? "red" : "yellow", `There is no tally: ${why}.`);
  }
  const counts = describeCounts(tally);
  if (tally.passed + tally.failed + tally.skipped === 0) return style("red", `No tests were found: ${counts}`);
  if (tally.failed > 0) return style("red", counts);
  if (hasFailed) return style("red", `The command did not succeed, with ${counts}`);
  return style(tally.passed > 0 ? "green" : "yellow", counts);
}
