import { flatten, type RunResult } from "../../contract/result.js";
import { plural } from "../../contract/text.js";
import { type TracedList, tracedHeading, tracedLists, WATCH_CAVEAT } from "../watch.js";
import { folded, html, type Markup } from "./markup.js";

const SHOWN_ROWS = 12;

/** One card for each watched command. */
export function tracedCards({ results }: RunResult): Markup[] {
  return flatten(results).flatMap(({ task_id, watch }) =>
    watch
      ? html`<article class="card none"><p class="marks"><span><b>${task_id}</b></span><span>${tracedHeading(watch.traced)}</span></p>
        ${tracedLists(watch.traced).map(list)}<p class="quiet">${WATCH_CAVEAT}</p></article>`
      : [],
  );
}

function list({ title, rows }: TracedList): Markup {
  const lines = rows.map(
    ({ what, by, times }) =>
      html`<p><code>${what}</code> <span class="quiet">by ${by}${times > 1 && `, ${plural(times, "time")}`}</span></p>`,
  );
  return html`<h4>${title}</h4>${folded(lines, SHOWN_ROWS)}`;
}
