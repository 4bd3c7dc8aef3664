// A labelled set of logs: a folder with cases.jsonl, which has one Case a line.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sum } from "./measure.js";

/** The budget at which plans are scored. */
export const MAX_LINES = 100;

/** Paths start at the set's folder. */
export interface Case {
  id: string;
  /** Cases of one repository are never split between fitting and scoring. See `repositoryOf` for the default. */
  repository?: string;
  /** A log, or a folder of them. */
  input: string;
  /** A passing run, or a healthy period. */
  baseline?: string;
  /** The first and last lines of each part of the log that shows the cause. */
  spans?: [number, number][];
  /** In a folder, the log of the service that was at fault. */
  culprit?: string;
  /** Terms that name the cause. */
  must_mention?: string[];
}

export function casesIn(set: string): Case[] {
  return readFileSync(join(set, "cases.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function isLabelled({ spans = [] }: Case, line: number): boolean {
  return spans.some(([first, last]) => line >= first && line <= last);
}

function linesFrom(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
}

/** An id is `language/repository/...`, `repository_build`, or `tool-repository-...`. */
export function repositoryOf({ id, repository }: Case): string {
  return repository ?? id.split("/")[1] ?? (id.includes("_") ? id.split("_")[0] : (id.split("-")[1] ?? id));
}

/** How well the windows of a plan, best first, and its likely cause agree with a case's labels. */
export function scoresOf(
  log: Case,
  windows: { file: string; start_line: number; end_line: number }[],
  cause?: { file: string; line: number } | null,
): Record<string, number> {
  if (log.culprit) {
    const place = [...new Set(windows.map(({ file }) => file))].indexOf(log.culprit);
    const named = cause?.file === log.culprit;
    return { "top 1": Number(place === 0), "top 3": Number(place >= 0 && place < 3), cause: Number(named) };
  }
  const planned = windows.flatMap(({ start_line, end_line }) => linesFrom(start_line, end_line));
  const held = planned.filter((line) => isLabelled(log, line)).length;
  const labelled = new Set(log.spans?.flatMap((span) => linesFrom(...span))).size;
  const named = cause && isLabelled(log, cause.line);
  return { hit: Number(held > 0), cover: held / Math.min(labelled, MAX_LINES), cause: Number(Boolean(named)) };
}

export function meansOf(scores: Record<string, number>[]): Record<string, string> {
  const meanOf = (name: string) => (sum(scores.map((score) => score[name])) / scores.length).toFixed(2);
  return Object.fromEntries(Object.keys(scores[0] ?? {}).map((name) => [name, meanOf(name)]));
}
