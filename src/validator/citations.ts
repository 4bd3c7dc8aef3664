import type { Citation } from "../contract/result.js";
import { endLineOf, linesOf } from "../contract/slice.js";
import type { NamedWindow } from "../material/stage.js";

export interface CitedLine extends Citation {
  /** False only for an untouched line of a change. */
  changed: boolean;
}

/** Looks up `name:line` in the host's copy of what the worker was given. */
export type LookUp = (reference: unknown) => CitedLine | undefined;

/** A window is split into lines once, however many citations there are. */
export function lookUpIn(windows: readonly NamedWindow[]): LookUp {
  const split = new Map<NamedWindow, string[]>();
  const textAt = (window: NamedWindow, line: number) => {
    if (!split.has(window)) split.set(window, linesOf(window));
    return split.get(window)?.[line - window.start_line];
  };
  return (reference) => {
    const [, name, digits] = (typeof reference === "string" && /^(.+):([1-9]\d{0,14})$/s.exec(reference)) || [];
    const line = Number(digits);
    const window =
      windows.find((candidate) => candidate.name === name && textAt(candidate, line) !== undefined) ??
      windows.find((candidate) => candidate.file === name && textAt(candidate, line) !== undefined);
    if (!window) return undefined;
    const text = window.source?.[line - window.start_line] ?? textAt(window, line) ?? "";
    return { file: window.file, line, text: text.replace(/\r$/, ""), changed: window.changed?.includes(line) ?? true };
  };
}

export function referenceTo({ file, line }: Citation): string {
  return `${file}:${line}`;
}

/** The lines worth citing: those that are not blank and, of a change, those that it touched. */
export function citableLines(windows: readonly NamedWindow[]): string[] {
  return windows.flatMap((window) => {
    const worthCiting = linesOf(window).flatMap((text, index) => (text.trim() ? [window.start_line + index] : []));
    return (window.changed?.length ? window.changed : worthCiting).map((line) => `${window.name}:${line}`);
  });
}

export function describeLines(windows: readonly NamedWindow[]): string {
  const spans = windows.slice(0, 3).map((window) => `${window.name}:${window.start_line}-${endLineOf(window)}`);
  return `${spans.join(", ")}${windows.length > spans.length ? " and others" : ""}`;
}
