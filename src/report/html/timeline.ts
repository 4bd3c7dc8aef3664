import type { Attempt, RunResult } from "../../contract/result.js";
import { clip, plural } from "../../contract/text.js";
import type { TraceLine } from "../../runs/trace.js";
import { describeGap } from "../cause.js";
import { duration } from "../outline.js";
import { badge, html, type Markup, percent } from "./markup.js";

/** The findings that have a time, in the order in which they happened. */
export function eventRows({ findings }: RunResult): Markup[] {
  const timed = findings
    .map((finding, index) => ({ finding, index, ms: Date.parse(finding.time ?? "") }))
    .filter(({ finding, ms }) => !finding.suppressed && !Number.isNaN(ms))
    .sort((a, b) => a.ms - b.ms);
  return timed.map(({ finding, index, ms }, position) => {
    const later = describeGap(ms - (timed[0]?.ms ?? ms));
    return html`<div class="event ${finding.severity}">
      <time title="${finding.time}">${position === 0 ? finding.time?.replace("T", " ") : later}</time>
      <p><a href="#finding-${index + 1}"><code>${finding.citations[0]?.file ?? finding.slice_id}</code></a> ${clip(finding.finding, 200)}</p>
    </div>`;
  });
}

/** Each attempt as a bar on the run's clock, in as few lanes as hold them. A resumed run shows its last sitting. */
export function attemptChart(events: readonly TraceLine[]): Markup | undefined {
  const sitting = events.slice(
    Math.max(
      0,
      events.findLastIndex(({ type }) => type === "run-started"),
    ),
  );
  const [zero = 0, last = 0] = [sitting[0], sitting.at(-1)].map((event) => Date.parse(event?.time ?? ""));
  const starts = new Map<string, number>();
  const bars: { attempt: Attempt; from: number; to: number }[] = [];
  for (const event of sitting) {
    const ms = Date.parse(event.time) - zero;
    if (event.type === "attempt-started") starts.set(event.attempt_id, ms);
    const from = event.type === "attempt-ended" ? starts.get(event.attempt.attempt_id) : undefined;
    if (event.type === "attempt-ended" && from !== undefined) bars.push({ attempt: event.attempt, from, to: ms });
  }
  if (bars.length === 0) return undefined;

  const laneEnds: number[] = [];
  const placed = bars
    .sort((a, b) => a.from - b.from)
    .map((bar) => {
      const free = laneEnds.findIndex((end) => end <= bar.from);
      const lane = free < 0 ? laneEnds.length : free;
      laneEnds[lane] = bar.to;
      return { ...bar, lane };
    });
  const pitch = laneEnds.length > 12 ? 4 : 11;
  const rects = placed.map(({ attempt: { attempt_id, outcome }, from, to, lane }) => {
    const [x, width] = [from, to - from].map((ms) => percent(ms, last - zero));
    return html`<rect class="${outcome}" x="${x}" y="${lane * pitch}" width="${width}" height="${pitch - 2}">
      <title>${attempt_id}: ${outcome}, ${duration(to - from)}</title></rect>`;
  });
  const tally = ["accepted", "rejected", "failed"].map((outcome) => {
    const count = bars.filter(({ attempt }) => attempt.outcome === outcome).length;
    return count > 0 && badge(outcome, `${plural(count, "attempt")} ${outcome}`);
  });
  return html`<svg class="chart" height="${laneEnds.length * pitch + 2}" role="img" aria-label="Attempts over time">${rects}</svg>
    <p class="axis"><span>0 s</span><span class="chips">${tally}</span>
    <span>${duration(last - zero)}</span></p>`;
}
