// What every report says of a watched command.

import type { Finding } from "../contract/result.js";
import { plural } from "../contract/text.js";
import type { Traced, Witness } from "../contract/watch.js";
import { listed } from "./listed.js";

export const WATCH_CAVEAT = "Code can notice the sandbox and behave, so a clean trace does not prove it safe.";

const WITNESSES: Record<Witness, string> = { host: "seen by the host", trace: "traced inside" };

export function witnessOf({ seen_by }: Finding): string | undefined {
  return seen_by && WITNESSES[seen_by];
}

export interface TracedList {
  title: string;
  rows: { what: string; by: string; times: number }[];
}

/** Those that are not empty. */
export function tracedLists({ programs, files, connections, lookups }: Traced): TracedList[] {
  const touched = files.map((file) => ({
    ...file,
    what: `${file.path} (${file.access === "read" ? "read" : file.succeeded ? "written" : "write failed"})`,
  }));
  return [
    { title: "Programs started", rows: programs.map((row) => ({ ...row, what: row.command })) },
    { title: "Files outside the workspace", rows: touched },
    { title: "Name look-ups", rows: lookups.map((row) => ({ ...row, what: row.name })) },
    { title: "Connections tried", rows: connections.map((row) => ({ ...row, what: row.address })) },
  ].filter(({ rows }) => rows.length > 0);
}

const MAX_SHOWN_ROWS = 8;

/** For a terminal. The lines hold the command's own text, so they must be made printable. */
export function tracedLines(traced: Traced): string[] {
  const lists = tracedLists(traced).flatMap(({ title, rows }) => [
    `  ${title}:`,
    ...listed(
      rows.map(({ what, times }) => `${what}${times > 1 ? `, ${times} times` : ""}`),
      MAX_SHOWN_ROWS,
    ).map((row) => `    ${row}`),
  ]);
  return [`${tracedHeading(traced)}:${lists.length > 0 ? "" : " nothing."}`, ...lists, WATCH_CAVEAT];
}

export function tracedHeading({ complete, unlisted }: Traced): string {
  const more = unlisted > 0 ? `, less ${plural(unlisted, "act")} that the lists have no room for` : "";
  return `Traced inside the container${complete ? "" : ", until the trace stopped early"}${more}`;
}
