import type { RunResult } from "../../contract/result.js";
import { plural } from "../../contract/text.js";
import { readSlices, spansOf } from "../coverage.js";
import { html, type Markup, percent } from "./markup.js";

/** A bar for each input, with its windows and its cited lines. Files with findings come first. */
export function mapRows(run: RunResult): Markup[] {
  const files = new Map(
    run.inputs.map(({ file, lines }) => [file, { lines, windows: [] as Markup[], ticks: [] as Markup[] }]),
  );
  const read = new Set(readSlices(run));
  for (const slice of run.slices) {
    for (const { file, start_line, end_line } of spansOf(slice)) {
      const bar = files.get(file);
      const [x, width] = [start_line - 1, end_line - start_line + 1].map((lines) => percent(lines, bar?.lines ?? 1));
      bar?.windows.push(html`<a href="#slice-${slice.slice_id}" tabindex="-1">
        <title>${slice.slice_id}: lines ${start_line}-${end_line}</title>
        <rect class="${read.has(slice) ? "read" : "missed"}" x="${x}" y="3" width="${width}" height="10"/></a>`);
    }
  }
  // The worst come last, so that they are drawn on top.
  for (const [index, { citations, severity, suppressed }] of [...run.findings.entries()].reverse()) {
    for (const { file, line } of suppressed ? [] : citations) {
      const bar = files.get(file);
      const x = percent(line - 0.5, bar?.lines ?? 1);
      bar?.ticks.push(html`<a href="#finding-${index + 1}" tabindex="-1"><title>${severity}: line ${line}</title>
        <line class="${severity}" x1="${x}" x2="${x}" y2="16"/></a>`);
    }
  }
  return [...files]
    .sort(([, a], [, b]) => Math.sign(b.ticks.length) - Math.sign(a.ticks.length))
    .map(
      ([file, { lines, windows, ticks }]) => html`<div class="file"><code>${file}</code>
        <svg height="16" role="img" aria-label="${plural(windows.length, "window")}, ${plural(ticks.length, "cited line")}">
        <rect class="track" y="3" width="100%" height="10"/>${windows}${ticks}</svg>
        <span class="quiet">${lines > 0 ? plural(lines, "line") : "no text"}</span></div>`,
    );
}

export const MAP_KEY: Markup = html`<p class="key"><span class="read">read</span>
  <span class="missed">given to a worker, with no answer</span><span class="track">given to no worker</span>
  <span class="tick">cited</span></p>`;
