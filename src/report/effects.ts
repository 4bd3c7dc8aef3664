// What a worker did to its workspace, in words.

import type { Effects } from "../contract/result.js";
import { plural } from "../contract/text.js";
import { listed } from "./listed.js";

const MAX_LISTED = 10;

/** The lines hold names that a command chose, and are not yet printable. */
export function changeLines({ changes = [] }: Effects): string[] {
  if (changes.length === 0) return [];
  const rows = changes.map(({ path, change }) => `${change.padEnd(8)} ${path}`);
  return [`${plural(changes.length, "file")} changed:`, ...firstOf(rows)];
}

/** Nearly every git command writes in .git, so those paths count as one. */
export function refusedLines({ refused = [] }: Effects): string[] {
  const rows = new Set(refused.map(({ path, reason }) => `${path.replace(/^\.git\/.*/s, ".git/…")}: ${reason}`));
  return rows.size > 0 ? ["Not let out:", ...firstOf([...rows])] : [];
}

/** For a report that is read later: the changes, and why a command failed. No list is empty. */
export function effectLists(effects: Effects): string[][] {
  return [[...changeLines(effects), ...refusedLines(effects)], lastErrors(effects)].filter((lines) => lines.length > 0);
}

function lastErrors({ command }: Effects): string[] {
  const text = command?.exit_code === 0 ? "" : command?.stderr.trimEnd();
  return text
    ? [
        "Its stderr ends with:",
        ...text
          .split("\n")
          .slice(-MAX_LISTED)
          .map((line) => `  ${line}`),
      ]
    : [];
}

function firstOf(rows: readonly string[]): string[] {
  return listed(rows, MAX_LISTED).map((row) => `  ${row}`);
}
