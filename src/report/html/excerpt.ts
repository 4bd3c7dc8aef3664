import type { Cause } from "../../contract/result.js";
import { type Citation, linesOf, type Window } from "../../contract/slice.js";
import { clip } from "../../contract/text.js";
import { html, type Markup } from "./markup.js";

const CONTEXT_LINES = 2;
const MAX_LINE_CHARS = 2000;

interface Line {
  text: string;
  cited?: boolean;
  changed?: boolean;
}

/** The cited lines of each file, among their neighbours. A line that none of the windows holds stands alone. */
export function excerpts(citations: readonly Citation[], windows: readonly Window[]): Markup[] {
  return [...new Set(citations.map(({ file }) => file))].map((file) => {
    const cited = citations.filter((citation) => citation.file === file);
    const own = windows.filter((window) => window.file === file);
    const lines = new Map(own.flatMap((window) => cited.flatMap(({ line }) => around(line, window))));
    for (const { line, text } of cited) lines.set(line, { ...lines.get(line), text, cited: true });
    return listing(
      file,
      [...lines].sort(([a], [b]) => a - b),
    );
  });
}

export function causeExcerpt({ file, line, context }: Cause): Markup {
  return listing(
    file,
    context.map((near) => [near.line, { text: near.text, cited: near.line === line }]),
  );
}

/** A window as its worker got it. */
export function wholeWindow(window: Window): Markup {
  return listing(window.binary ? `${window.file} (binary)` : window.file, numbered(window, linesOf(window)));
}

function around(line: number, window: Window): [number, Line][] {
  const index = line - window.start_line;
  const [from, to] = [Math.max(0, index - CONTEXT_LINES), Math.max(0, index + CONTEXT_LINES + 1)];
  return numbered(window, window.source?.slice(from, to) ?? linesOf(window, from, to), from);
}

function numbered(window: Window, texts: readonly string[], from = 0): [number, Line][] {
  const changed = new Set(window.changed);
  const first = window.start_line + from;
  return texts.map((text, index) => [first + index, { text, changed: changed.has(first + index) }]);
}

function listing(caption: string, lines: readonly [number, Line][]): Markup {
  const rows = lines.map(([number, { text, cited, changed }], index) => {
    const follows = index === 0 || lines[index - 1]?.[0] === number - 1;
    const looks = [cited && "cited", changed && "changed", !follows && "skip"].filter(Boolean).join(" ");
    const shown = clip(text.replace(/\r$/, ""), MAX_LINE_CHARS);
    return html`<div${looks && html` class="${looks}"`}><i>${number}</i>${cited ? html`<mark>${shown}</mark>` : html`<span>${shown}</span>`}</div>`;
  });
  return html`<figure><figcaption>${caption}</figcaption><div class="lines">${rows}</div></figure>`;
}
