import type { Severity } from "./severity.js";
import type { Tree, TreeRef } from "./tree.js";

/** Consecutive lines of one input, with secrets redacted. Lines are 1-based and counted by LF. */
export interface Window {
  /** The input's name in reports and citations. It is never used as a path. */
  file: string;
  start_line: number;
  /** What the worker gets: one line for each line of the input. */
  text: string;
  /** The same lines as they stand in the input, where `text` is a cleaned form. Reports quote these. */
  source?: string[];
  /** The lines that a change touched. When given, a finding must cite one of them. */
  changed?: number[];
  /** The few lines that made the slicer choose the window, best first. The worker is pointed at them, and may cite any other. */
  suspects?: number[];
  /** `text` holds bytes as Latin-1. They are staged for commands, and never shown to a model or cited. */
  binary?: boolean;
  executable?: boolean;
}

/** One unit of work: all that a worker sees. */
export interface Slice {
  windows: Window[];
  /** The exact files that the windows are views of, for a worker with a workspace. */
  tree?: TreeRef;
  /** Counts, levels, positions and times. The lead model reads these, so they hold no text from the input. */
  facts?: Record<string, string | number | boolean>;
  /** What the worker should know and cannot see, such as how often an error repeats. */
  note?: string;
  /** The slicer is sure that something is wrong here, so an answer of `none` is reported as a disagreement. */
  strong?: boolean;
  /** When it first happened, as ISO 8601. Findings are put on one timeline by it. */
  time?: string;
  /** Request or trace ids. Slices that share one are reported as related. */
  traces?: string[];
}

export interface Input {
  file: string;
  /** Where it can be read again. Absent for standard input. */
  path?: string;
  /** What to take from `path`: an archive's entry, or a repository's object. */
  member?: string;
  lines: number;
  bytes: number;
}

/** Something that no worker was given, and why. */
export interface Unread {
  file: string;
  reason: string;
  /** The job promised to cover it, so the run is incomplete. */
  required?: boolean;
}

/** Something that the slicer found by itself, with no model. */
export interface HostFinding {
  rule: string;
  severity: Severity;
  finding: string;
  file: string;
  line: number;
  /** The line, redacted. */
  text: string;
}

/** The line of the logs that most likely says why something failed. */
export interface LikelyCause {
  file: string;
  line: number;
  /** The line as a worker reads it, redacted. */
  text: string;
}

export interface Slicing {
  /** Best first. */
  slices: Slice[];
  inputs: Input[];
  unread: Unread[];
  findings?: HostFinding[];
  /** From a slicer of logs: the first suspect of the first slice, or null if nothing is wrong. */
  likely_cause?: LikelyCause | null;
  /** Remarks for the report, such as what a baseline had that the inputs lack. */
  notes?: string[];
}

export interface LineRange {
  start_line: number;
  end_line: number;
}

/** Turns inputs into slices. */
export interface Slicer {
  /** The absolute paths of the inputs. Nothing under them is trusted. */
  readonly roots: readonly string[];
  slice(options: { maxSlices?: number; signal?: AbortSignal }): Promise<Slicing>;
  /** Reads lines of an input again, in the form that `slice` gives them, and stops at the input's end. */
  read(input: Input, range: LineRange): Promise<Window>;
  /** Lists a slice's tree as it is now. A slicer whose slices have no tree lacks this. */
  tree?(ref: TreeRef): Promise<Tree>;
}

export function linesOf(window: Window): string[] {
  if (window.binary || window.text === "") return [];
  return window.text.replace(/\n$/, "").split("\n");
}

export function endLineOf(window: Window): number {
  return window.start_line + linesOf(window).length - 1;
}
