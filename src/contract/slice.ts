// What a slicer makes of the inputs. A run stores it as slices.json.
import * as z from "zod";
import { Lines, splitText } from "./lines.js";
import { SEVERITIES } from "./severity.js";
import { type Tree, type TreeRef, treeRef } from "./tree.js";

const text = z.string();
const lineNumbers = z.array(z.number());

export const lineRange = z.object({ start_line: z.number(), end_line: z.number() });
export type LineRange = z.infer<typeof lineRange>;

/** Where one line of a log holds many records: which of the log's records are meant, counted from 1. */
const records = z.object({ first: z.number(), last: z.number() });

/** One line of an input, redacted. */
export const citation = z.object({ file: text, line: z.number(), text });
export type Citation = z.infer<typeof citation>;

/** The parts of a citation as a worker writes it, `name:line`. Undefined for any other value. */
export function parseReference(reference: unknown): { name: string; line: number } | undefined {
  const [, name, digits] = (typeof reference === "string" && /^(.+):([1-9]\d{0,14})$/s.exec(reference)) || [];
  return name === undefined ? undefined : { name, line: Number(digits) };
}

/** The line of the logs that most likely says why something failed, as a worker reads it. */
export type LikelyCause = Citation;

/** Consecutive lines of one input, with secrets redacted. Lines are 1-based and counted by LF. */
export const window = z.object({
  /** The input's name in reports and citations. It is never used as a path. */
  file: text,
  start_line: z.int().min(1),
  /** What the worker gets: one line for each line of the input. */
  text,
  /** The same lines as they stand in the input, where `text` is a cleaned form. Reports quote these. */
  source: z.array(text).optional(),
  records: records.optional(),
  /** The lines that a change touched. When given, a finding must cite one of them. */
  changed: lineNumbers.optional(),
  /** The few lines that made the slicer choose the window, best first. The worker is pointed at them, and may cite any other. */
  suspects: lineNumbers.optional(),
  /** Every line with a sign of failure, best first. The suspects are the first of them. */
  signals: lineNumbers.optional(),
  /** When each of the signals was logged, as ISO 8601, by line. */
  times: z.record(text, text).optional(),
  /** When given, a model's prompt has only these lines. */
  shown: lineNumbers.optional(),
  /** `text` holds bytes as Latin-1. They are staged for commands, and never shown to a model or cited. */
  binary: z.boolean().optional(),
  executable: z.boolean().optional(),
});
export type Window = z.infer<typeof window>;

/** One unit of work: all that a worker sees. */
export const slice = z.object({
  windows: z.array(window),
  /** The exact files that the windows are views of, for a worker with a workspace. */
  tree: treeRef.optional(),
  /** The one worker that it was made for. */
  worker: text.optional(),
  /** Counts, levels, positions and times. The lead model reads these, so they hold no text from the input. */
  facts: z.record(text, z.union([text, z.number(), z.boolean()])).optional(),
  /** What the worker should know and cannot see, such as how often an error repeats. */
  note: text.optional(),
  /** The slicer is sure that something is wrong here, so an answer of `none` is reported as a disagreement. */
  strong: z.boolean().optional(),
  /** It is read only if the other slices give no finding. */
  reserve: z.boolean().optional(),
  /** Its tree is a commit, and an earlier run's result on that commit may stand in for a new one. */
  reusable: z.boolean().optional(),
  /** When it first happened, as ISO 8601. Findings are put on one timeline by it. */
  time: text.optional(),
  /** Request or trace ids. Slices that share one are reported as related. */
  traces: z.array(text).optional(),
});
export type Slice = z.infer<typeof slice>;

export const input = z.object({
  file: text,
  /** Where it can be read again. Absent for standard input. */
  path: text.optional(),
  /** What to take from `path`: an archive's entry, or a repository's object. */
  member: text.optional(),
  lines: z.number(),
  bytes: z.number(),
  /** Of a log: what it was read as, how many records it had, and its earliest and latest time. */
  format: text.optional(),
  records: z.number().optional(),
  /** Of a log: the version of the rules by which it was split into records. Absent for the first. */
  reader: z.number().optional(),
  first_time: text.optional(),
  last_time: text.optional(),
});
export type Input = z.infer<typeof input>;

/** Something that was not read, and why. */
export const unread = z.object({
  file: text,
  reason: text,
  /** Which lines, where that is known. They do not count as read, whatever slice holds them. */
  lines: z.array(lineRange).optional(),
  /** It could hide a flaw or a failure, or the job promised to cover it, so the run is incomplete. */
  required: z.boolean().optional(),
});
export type Unread = z.infer<typeof unread>;

/** Something that the slicer found by itself, with no model. */
const hostFinding = citation.extend({
  rule: text,
  severity: z.enum(SEVERITIES),
  finding: text,
  /** How many lines read the same before a change. It sets the fingerprint apart from theirs. */
  twins: z.number().optional(),
});
export type HostFinding = z.infer<typeof hostFinding>;

export const slicing = z.object({
  /** Best first. */
  slices: z.array(slice),
  inputs: z.array(input),
  unread: z.array(unread),
  findings: z.array(hostFinding).optional(),
  /** From a slicer of logs: the first suspect of the first slice, or null if nothing is wrong. */
  likely_cause: citation.nullable().optional(),
  /** Remarks for the report, such as what a baseline had that the inputs lack. */
  notes: z.array(text).optional(),
  /** The note that says what the inputs' own ignore files hid. An all-clear must repeat it. */
  hidden: text.optional(),
});
export type Slicing = z.infer<typeof slicing>;

/** Turns inputs into slices. */
export interface Slicer {
  /** The absolute paths of the inputs. Nothing under them is trusted. */
  readonly roots: readonly string[];
  slice(options: { maxSlices?: number; signal?: AbortSignal }): Promise<Slicing>;
  /** Reads lines of an input again, in the form that `slice` gives them, and stops at the input's end. */
  read(input: Input, range: LineRange & Pick<Window, "records">): Promise<Window>;
  /** Lists a slice's tree as it is now. A slicer whose slices have no tree lacks this. */
  tree?(ref: TreeRef): Promise<Tree>;
}

const indexes = new WeakMap<Window, Lines>();

/** A binary window has no lines. Any other's are counted once. */
export function lineIndexOf(window: Window): Lines {
  const text = window.binary ? "" : window.text;
  const known = indexes.get(window);
  const lines = known?.text === text ? known : new Lines(text);
  indexes.set(window, lines);
  return lines;
}

/** A window may have millions of lines, so ask for those that you need: from index `from` up to `to`, which is left out. */
export function linesOf(window: Window, from = 0, to?: number): string[] {
  return splitText(lineIndexOf(window).textOf(from, to));
}

/** By its number in the input. Undefined if the window does not hold it. */
export function lineAt(window: Window, line: number): string | undefined {
  return lineIndexOf(window)
    .at(line - window.start_line)
    ?.replace(/\n$/, "");
}

export function endLineOf(window: Window): number {
  return window.start_line + lineIndexOf(window).length - 1;
}
