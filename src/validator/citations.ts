import { splitText } from "../contract/lines.js";
import { type Citation, endLineOf, lineAt, lineIndexOf, parseReference } from "../contract/slice.js";
import type { NamedWindow } from "../material/stage.js";

const MAX_CITABLE = 1000;

interface CitedLine extends Citation {
  /** False only for an untouched line of a change. */
  changed: boolean;
}

/** Looks up `name:line` in the host's copy of what the worker was given. */
export type LookUp = (reference: unknown) => CitedLine | undefined;

export function lookUpIn(windows: readonly NamedWindow[]): LookUp {
  // A command in a workspace has a window for each line that it cites, and may cite thousands.
  const starting = new Map(windows.toReversed().map((window) => [`${window.name}:${window.start_line}`, window]));
  return (reference) => {
    const cited = parseReference(reference);
    if (!cited) return undefined;
    const { name, line } = cited;
    const window =
      [starting.get(`${name}:${line}`)].find((candidate) => candidate && lineAt(candidate, line) !== undefined) ??
      windows.find((candidate) => candidate.name === name && lineAt(candidate, line) !== undefined) ??
      windows.find((candidate) => candidate.file === name && lineAt(candidate, line) !== undefined);
    if (!window) return undefined;
    const text = window.source?.[line - window.start_line] ?? lineAt(window, line) ?? "";
    return { file: window.file, line, text: text.replace(/\r$/, ""), changed: window.changed?.includes(line) ?? true };
  };
}

export function referenceTo({ file, line }: Citation): string {
  return `${file}:${line}`;
}

/**
 * The lines worth citing: those that are shown and not blank and, of a change, those that it touched.
 * The list ends once it is too long for a model to choose from.
 */
export function citableLines(windows: readonly NamedWindow[]): string[] {
  const citable: string[] = [];
  for (const window of windows) {
    for (const line of window.changed?.length ? window.changed : (window.shown ?? linesWithText(window))) {
      if (citable.push(`${window.name}:${line}`) > MAX_CITABLE) return citable;
    }
  }
  return citable;
}

/** The input of a flow may come from a line that the change did not touch. */
export function flowLines(windows: readonly NamedWindow[]): string[] {
  const whole = windows.map((window) => ({ ...window, changed: undefined }));
  return [...new Set([...citableLines(windows), ...citableLines(whole)])];
}

function* linesWithText(window: NamedWindow): Generator<number> {
  for (const [first, block] of lineIndexOf(window).blocks()) {
    yield* splitText(block).flatMap((text, index) => (text.trim() ? [window.start_line + first + index] : []));
  }
}

export function describeLines(windows: readonly NamedWindow[]): string {
  const spans = windows.slice(0, 3).map((window) => `${window.name}:${window.start_line}-${endLineOf(window)}`);
  return `${spans.join(", ")}${windows.length > spans.length ? " and others" : ""}`;
}
