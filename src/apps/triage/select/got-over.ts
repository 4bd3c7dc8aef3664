// Failures that the program itself says it got over. Only the lines after one show that.
import type { Candidate } from "./candidates.js";
import type { Survey } from "./survey.js";

/** Ansible's word on one host. */
const RESULT = /^(fatal|failed|ok|changed|skipping): \[([^\]\s]+)/;
const HEADING = /^(?:TASK|PLAY|RUNNING HANDLER) /;
const RECAP = /^(\S+) +: ok=\d+ .* unreachable=0 +failed=(\d+) .* rescued=[1-9]/;

/** What is left of its score. It can still get a slice. */
const GOT_OVER = 0.25;

/** Marks the lines of Ansible's tasks that were retried, ignored or rescued. */
export function markGotOver(lines: Survey): void {
  /** For each host, the lines of each of its failures that still stands. */
  const failures = new Map<string, number[][]>();
  let open: { host: string; lines: number[] } | undefined;
  const forgive = (numbers: readonly number[] = []): void => {
    for (const number of numbers) Object.assign(lines.get(number) ?? {}, { weight: 0, routine: true, gotOver: true });
  };
  for (const [number, { text }] of lines) {
    const [, outcome, host = ""] = RESULT.exec(text) ?? [];
    const [, rescued, failed] = RECAP.exec(text) ?? [];
    if (HEADING.test(text) || (outcome && host !== open?.host)) open = undefined;
    if (!open && (outcome === "fatal" || outcome === "failed")) {
      open = { host, lines: [] };
      failures.set(host, [...(failures.get(host) ?? []), open.lines]);
    }
    open?.lines.push(number);
    if (text.startsWith("FAILED - RETRYING: ")) forgive([number]);
    else if (text === "...ignoring" && open) {
      forgive(failures.get(open.host)?.pop());
      open = undefined;
    } else if (rescued)
      forgive(
        failures
          .get(rescued)
          ?.slice(0, failed === "0" ? undefined : -1)
          .flat(),
      );
  }
}

/** Moves a candidate to its last showing if only that one stands, and marks it down if neither does. */
export function unlessGotOver(candidate: Candidate, lines: Survey): Candidate {
  if (!lines.get(candidate.line)?.gotOver) return candidate;
  const { log, line } = candidate.problem.last;
  if (log === candidate.log && !lines.get(line)?.gotOver) return Object.assign(candidate, { line });
  return Object.assign(candidate, { gotOver: true, score: candidate.score * GOT_OVER });
}
