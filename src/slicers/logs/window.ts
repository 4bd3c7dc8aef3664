import type { LineRange, Window } from "../../contract/slice.js";
import { redact } from "../../material/redact.js";
import { type Bookmark, visitLines } from "./blocks.js";
import { compact, cut, entryOf } from "./entry.js";
import type { Source } from "./source.js";
import { visible } from "./terminal.js";

/** A private key that crosses a window's edge is only known for one by its first or last line. */
const MARGIN_LINES = 120;
const MAX_SOURCE_CHARS = 2000;

/** Reads windows of one log in one pass. Secrets go before lines are cut, since half a secret is not recognised. */
export async function readWindows(
  log: { source: Source; bookmarks: readonly Bookmark[]; nearMs: number },
  ranges: readonly LineRange[],
  signal?: AbortSignal,
): Promise<Window[]> {
  const wide = ranges.map(({ start_line, end_line }) => ({
    start_line: Math.max(1, start_line - MARGIN_LINES),
    end_line: end_line + MARGIN_LINES,
  }));
  const shown = new Map<number, string>();
  await visitLines(log, wide, (line, raw) => shown.set(line, raw), signal);
  const windows: Window[] = [];
  for (const { start_line, end_line } of ranges) {
    const from = Math.max(1, start_line - MARGIN_LINES);
    const raws: string[] = [];
    for (let line = from; line <= end_line + MARGIN_LINES && shown.has(line); line++) raws.push(shown.get(line) ?? "");
    const sources = redactLines(raws.map(visible));
    const plain = raws.map((raw) => entryOf(raw, log.nearMs).text);
    // Unwrapping can hide a secret from a rule, or show it to one. What either form gives away is taken from both.
    const unwrapped = sources.map((source, at) =>
      source === visible(raws[at] ?? "") ? (plain[at] ?? "") : entryOf(source, log.nearMs).text,
    );
    const [texts, alone] = [redactLines(unwrapped), redactLines(plain)];
    const lines = texts.map((text, at) => {
      const safe = text === plain[at] ? (alone[at] ?? "") : text;
      return { text: safe, source: safe === unwrapped[at] ? (sources[at] ?? "") : safe };
    });
    const inside = lines.slice(start_line - from, end_line - from + 1);
    windows.push({
      file: log.source.file,
      start_line,
      text: inside.map((line) => `${compact(line.text)}\n`).join(""),
      source: inside.map((line) => cut(line.source, MAX_SOURCE_CHARS)),
    });
  }
  return windows;
}

function redactLines(lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : redact(lines.join("\n")).text.split("\n");
}
