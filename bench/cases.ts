// A labelled set of logs: a folder with cases.jsonl, which has one Case a line.
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Paths start at the set's folder. */
export interface Case {
  id: string;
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

export function linesFrom(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
}
