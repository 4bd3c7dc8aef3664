import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { exitCodeOf, type RunResult } from "../../contract/result.js";
import { SEVERITIES } from "../../contract/severity.js";
import { grouped, plural } from "../../contract/text.js";
import { readSlicing, readTrace, SLICES_FILE, unlessDamaged } from "../../runs/read.js";
import type { TraceLine } from "../../runs/trace.js";
import { coverageSentence } from "../coverage.js";
import { fixSections } from "../fix.js";
import { CAVEAT, costOf, failedCommands, headline, openFindings, unreadOf } from "../outline.js";
import { causeExcerpt } from "./excerpt.js";
import { disagreementRows, effectCards, findingCards, refusalRows, resultCards, type Slices } from "./findings.js";
import { MAP_KEY, mapRows } from "./map.js";
import { badge, type Content, folded, html, Markup, pairs } from "./markup.js";
import { STYLESHEET } from "./stylesheet.js";
import { attemptChart, eventRows } from "./timeline.js";
import { tracedCards } from "./watch.js";
import { sandboxesOf, sandboxRows, workerRows } from "./workers.js";

const SHOWN_ROWS = 12;
const SHOWN_CARDS = 25;
/** Reading the slices back takes several times their size in memory, only to show the lines around a citation. */
const MAX_SLICES_BYTES = 32 * 2 ** 20;

interface Section {
  title: string;
  count?: number;
  body: Content;
}

/** One file with no script. Its policy lets it load nothing, and apply no style but its own. */
export function htmlReport(run: RunResult, directory: string): string {
  const styleHash = createHash("sha256").update(STYLESHEET).digest("base64");
  const sections = sectionsOf(run, recordIn(directory));
  const idOf = (title: string) => title.toLowerCase().replaceAll(" ", "-");
  const label = ({ title, count }: Section) => html`${title}${count && html` <small>${grouped(count)}</small>`}`;
  const page = html`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'">
    <meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
    <title>porthole ${run.job}: ${headline(run)}</title><style>${new Markup(STYLESHEET)}</style></head><body>
    ${header(run)}
    <nav>${sections.map((section) => html`<a href="#${idOf(section.title)}">${label(section)}</a>`)}</nav>
    <main>${sections.map((section) => html`<section id="${idOf(section.title)}"><h2>${label(section)}</h2>${section.body}</section>`)}</main>
    <footer>${pairs({ run: run.run_id, "parent run": run.parent_run_id, digest: run.digest })}
    <p><code>porthole runs verify ${run.run_id}</code> checks the record again, with no engine and no model.</p></footer>
    </body></html>`;
  return `${page.source}\n`;
}

function header(run: RunResult): Markup {
  const open = openFindings(run);
  const counts = SEVERITIES.toReversed().map((severity) => {
    const count = open.filter((finding) => finding.severity === severity).length;
    return count > 0 && badge(severity, `${grouped(count)} ${severity}`);
  });
  const calm = open.length > 0 ? "none" : "accepted";
  const look = { 0: failedCommands(run).length > 0 ? "failed" : calm, 1: "failed", 3: "rejected" }[exitCodeOf(run)];
  // A run that failed or is unfinished must say that first.
  const cause = exitCodeOf(run) === 0 && run.cause;
  const accepted = run.results.filter((task) => task.accepted).length;
  const summary = run.summary.split("\n").map((line) => {
    const [, lead, rest = line] =
      /^(Likely cause|What happened|Check next|The (?:scan|model) chose): (.*)/s.exec(line) ?? [];
    return html`<p>${lead && html`<b>${lead}</b> `}<span>${rest}</span></p>`;
  });
  return html`<header class="${look}"><p class="brand"><b>porthole</b> ${run.job} <code>${run.run_id}</code></p>
    <h1>${cause ? `Likely cause: ${cause.file}:${cause.line}` : headline(run)}</h1>
    <p class="marks">${!cause && html`<span class="chips">${counts}</span>`}<span>${accepted} of ${plural(run.results.length, "result")} accepted</span>
    <span>${costOf(run)}</span></p>
    ${run.cause && causeExcerpt(run.cause)}
    <div class="summary">${summary}</div><p class="quiet">${CAVEAT}</p></header>`;
}

/** What calls the result into question comes before the result. */
function sectionsOf(run: RunResult, { slices, events }: { slices: Slices; events: TraceLine[] }): Section[] {
  const list = (title: string, items: Markup[], shown = SHOWN_ROWS): Section[] =>
    items.length > 0 ? [{ title, count: items.length, body: folded(items, shown) }] : [];
  const unread = unreadOf(run).map(
    ({ file, reason, required }) => html`<div class="row"><code>${file}</code>
      <p>${required && badge("rejected", "makes the run incomplete")} ${reason}</p></div>`,
  );
  const timeline = [folded(eventRows(run), SHOWN_ROWS)].filter(({ source }) => source);
  const chart = attemptChart(events);
  const coverage = html`<p>${coverageSentence(run)}</p>
    ${run.notes.map((note) => html`<p class="quiet">${note}</p>`)}
    ${run.inputs.length > 0 && html`<div class="map">${folded(mapRows(run), SHOWN_ROWS)}</div>${MAP_KEY}`}`;
  const sandboxes = sandboxesOf(run);
  return [
    ...list(
      "Warnings",
      run.warnings.map((warning) => html`<p class="warning rejected">${warning}</p>`),
    ),
    ...fixSections(run.fix).map(({ title, lines }) => ({
      title,
      body: html`<pre>${lines.map((line) => html`${line}<br>`)}</pre>`,
    })),
    ...list("Not accepted", refusalRows(run, slices), 5),
    ...(timeline.length > 0 ? [{ title: "Timeline", body: timeline }] : []),
    { title: "Coverage", body: coverage },
    ...list("Findings", findingCards(run, slices), SHOWN_CARDS),
    ...list("Exit codes and changes", effectCards(run, slices), SHOWN_CARDS),
    ...list("What it did", tracedCards(run), SHOWN_CARDS),
    ...list("Results", resultCards(run, slices), SHOWN_CARDS),
    ...list("Disagreements", disagreementRows(run, slices)),
    ...list("Not read", unread),
    ...(chart ? [{ title: "Run timeline", body: chart }] : []),
    ...list("Workers", workerRows(run, slices, sandboxes), SHOWN_CARDS),
    ...list("Sandboxes", sandboxRows(sandboxes)),
  ];
}

/** The record adds context and times. Without it, the page shows what the result holds. */
function recordIn(directory: string): { slices: Slices; events: TraceLine[] } {
  const bytes = statSync(join(directory, SLICES_FILE), { throwIfNoEntry: false })?.size ?? 0;
  const slices = (bytes <= MAX_SLICES_BYTES && unlessDamaged(() => readSlicing(directory))?.slices) || [];
  return {
    slices: new Map(slices.map((slice, index) => [`s${index + 1}`, slice])),
    events: unlessDamaged(() => readTrace(directory))?.events ?? [],
  };
}
