import { PortholeError } from "../contract/errors.js";
import { endLineOf, type Input, lineIndexOf, type Slice, type Slicer, type Window } from "../contract/slice.js";

const WIDEN_BY_LINES = 40;

/** The slice with more lines on both sides of each window. Undefined if there are none to add. */
export async function widen(slice: Slice, slicer: Slicer, inputs: readonly Input[]): Promise<Slice | undefined> {
  const windows = await Promise.all(slice.windows.map((window) => widenWindow(window, slicer, inputs)));
  return windows.some((window, index) => window.text !== slice.windows[index]?.text)
    ? { ...slice, windows }
    : undefined;
}

async function widenWindow(window: Window, slicer: Slicer, inputs: readonly Input[]): Promise<Window> {
  const input = inputs.find(({ file }) => file === window.file);
  if (!input || window.binary) return window;
  const range = {
    start_line: Math.max(1, window.start_line - WIDEN_BY_LINES),
    end_line: endLineOf(window) + WIDEN_BY_LINES,
  };
  try {
    return { ...(await slicer.read(input, range)), changed: window.changed, suspects: window.suspects };
  } catch (error) {
    if (error instanceof PortholeError) return window;
    throw error;
  }
}

/** Two slices that hold all of this one between them. Undefined for a single line. */
export function halve(slice: Slice): Slice[] | undefined {
  const [only, ...others] = slice.windows;
  if (!only) return undefined;
  if (others.length > 0) {
    const middle = Math.ceil(slice.windows.length / 2);
    return [slice.windows.slice(0, middle), slice.windows.slice(middle)].map((windows) => ({ ...slice, windows }));
  }
  const count = lineIndexOf(only).length;
  if (count < 2) return undefined;
  const middle = Math.ceil(count / 2);
  return [part(only, 0, middle), part(only, middle, count)].map((window) => ({ ...slice, windows: [window] }));
}

function part(window: Window, from: number, to: number): Window {
  const start_line = window.start_line + from;
  const text = lineIndexOf(window).textOf(from, to);
  const isInside = (line: number) => line >= start_line && line < window.start_line + to;
  return {
    ...window,
    start_line,
    text: text.endsWith("\n") ? text : `${text}\n`,
    source: window.source?.slice(from, to),
    changed: window.changed?.filter(isInside),
    suspects: window.suspects?.filter(isInside),
    shown: window.shown?.some(isInside) ? window.shown.filter(isInside) : undefined,
  };
}
