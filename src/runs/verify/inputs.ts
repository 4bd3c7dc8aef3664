import { messageOf } from "../../contract/errors.js";
import { groupBy } from "../../contract/groups.js";
import { Lines } from "../../contract/lines.js";
import { endLineOf, type Input, lineAt, type Slicer, type Window } from "../../contract/slice.js";
import type { Audit, Remark } from "./audit.js";
import { changedLines, isRedacted } from "./same-text.js";

const MAX_PLACES = 5;

/** Reads each window again from its input. Gives the inputs that have changed in one, or are gone. */
export async function checkInputs(
  audit: Audit,
  slicer: Slicer,
  inputs: readonly Input[],
  windows: readonly Window[],
): Promise<Remark[]> {
  const byFile = groupBy(windows, ({ file }) => file);
  const changed: Remark[] = [];
  for (const input of inputs) {
    const { file, path } = input;
    const own = distinct(byFile.get(file) ?? []);
    if (own.length === 0) continue;
    if (path === undefined) {
      audit.unchecked.push({ file, reason: "came from a pipe, and cannot be read again" });
      continue;
    }
    const reason = await changeIn(slicer, input, own).catch(
      (error: unknown) => `is gone, or cannot be read (${messageOf(error).replace(/\.$/, "")})`,
    );
    audit.checked.windows += own.length;
    if (reason) changed.push({ file, reason });
  }
  return changed;
}

/** Most are given to several workers. To compare their texts copies nothing, as to hash them would. */
function distinct(windows: readonly Window[]): Window[] {
  return [...groupBy(windows, ({ start_line, text }) => `${start_line} ${text.length}`).values()].flatMap((alike) =>
    alike.filter((one) => one === alike.find((other) => other.text === one.text && sourceOf(other) === sourceOf(one))),
  );
}

async function changeIn(slicer: Slicer, input: Input, windows: readonly Window[]): Promise<string | undefined> {
  const lines = new Set<number>();
  for (const was of windows) {
    // What was read to its end must still end there. A log may grow: it is read only as far as it went then.
    const end_line = endLineOf(was) + (endLineOf(was) >= input.lines ? 1 : 0);
    const now = await slicer.read(input, { start_line: was.start_line, end_line, records: was.records });
    if ((was.binary || now.binary) && was.text !== now.text) return "has changed";
    let at = firstChangeIn(input, was, now);
    if (at === 0 && was.start_line > 1) {
      // The line above may be what marks a value as a secret.
      const above = await slicer.read(input, { start_line: was.start_line - 1, end_line: was.start_line - 1 });
      at = firstChangeIn(input, was, now, above);
    }
    if (at !== undefined) lines.add(was.start_line + at);
  }
  if (lines.size === 0) return undefined;
  const places = [...lines].sort((a, b) => a - b).map((line) => `line ${line}`);
  return `has changed at ${places.slice(0, MAX_PLACES).join(", ")}${places.length > MAX_PLACES ? " and more" : ""}`;
}

/** The index of the first line that differs, as the worker got it or as reports quote it. */
function firstChangeIn(input: Input, was: Window, now: Window, above?: Window): number | undefined {
  const inText = changedLines(was.text, now.text, above?.text);
  if (!was.source && !now.source) return inText.next().value;
  const texts = new Set(inText);
  // Where only the cleaned form of a line shows a secret, that form is quoted. Other rules may choose the other form.
  const isOtherForm = (index: number) =>
    !texts.has(index) && [was, now].some((window) => isRedacted(lineAt(window, was.start_line + index) ?? ""));
  const sources = [...changedLines(sourceOf(was), sourceOf(now), above && sourceOf(above))];
  // A log that has no format was read by a release that cleaned its lines in another way. What it quoted still holds.
  const changes = input.format === undefined ? sources.filter((index) => !isOtherForm(index)) : [...texts, ...sources];
  const certain = changes.filter(
    (index) => input.reader !== undefined || !isCutElsewhere(lineOf(was, index), lineOf(now, index)),
  );
  return certain.length > 0 ? Math.min(...certain) : undefined;
}

/** The first reader of logs kept other parts of a long line than today's does. Both keep its start. */
function isCutElsewhere(stored: string, current: string): boolean {
  const chars = Math.min(stored.indexOf("[…]"), current.indexOf("[…]"));
  return chars >= 0 && stored.startsWith(current.slice(0, chars).trimEnd());
}

function lineOf({ text }: Window, index: number): string {
  return new Lines(text).at(index) ?? "";
}

function sourceOf({ source = [] }: Window): string {
  return source.map((line) => `${line}\n`).join("");
}
