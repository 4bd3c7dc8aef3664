import type { Finding, RunResult, TaskResult } from "../../contract/result.js";
import type { Slice } from "../../contract/slice.js";
import { clip, printable } from "../../contract/text.js";
import { effectLists } from "../effects.js";
import { hasOwnOutput, outputOf, tasksWithEffects } from "../outline.js";
import { witnessOf } from "../watch.js";
import { excerpts } from "./excerpt.js";
import { badge, type Content, html, type Markup, sliceLink } from "./markup.js";

const MAX_OUTPUT_CHARS = 20_000;

/** By id. */
export type Slices = ReadonlyMap<string, Slice>;

/** The open findings, then those that are suppressed. */
export function findingCards({ findings, job }: RunResult, slices: Slices): Markup[] {
  const everyWindow = [...slices.values()].flatMap(({ windows }) => windows);
  const card = (finding: Finding, index: number) => {
    const { severity, suppressed, slice_id, citations } = finding;
    const windows = slice_id === null ? everyWindow : (slices.get(slice_id)?.windows ?? []);
    return html`<article class="card ${suppressed ? "none" : severity}" id="finding-${index + 1}">
      <h3>${badge(severity)}<span>${finding.finding}</span></h3>
      <p class="marks">${marksOf(finding, job).map((mark) => mark && html`<span>${mark}</span>`)}</p>
      ${finding.process && html`<p><code>${finding.process}</code></p>`}${excerpts(citations, windows)}
    </article>`;
  };
  const cards = findings.map(card);
  const isSuppressed = (_: Markup, index: number) => findings[index]?.suppressed;
  return [...cards.filter((one, index) => !isSuppressed(one, index)), ...cards.filter(isSuppressed)];
}

function marksOf(finding: Finding, job: string): Content[] {
  const { rule, slice_id, workers, second_opinion, related } = finding;
  return [
    finding.suppressed && html`<b>suppressed</b>`,
    finding.hint && html`<b>only a hint</b>`,
    rule !== job && html`<b>${rule}</b>`,
    slice_id === null
      ? "found by the host, with no model"
      : html`${sliceLink(slice_id)}, ${witnessOf(finding) ?? `read by ${workers.join(", ")}`}`,
    second_opinion && `confirmed by ${second_opinion.model}`,
    related && html`same requests as${related.slice(0, 10).map((id) => html` ${sliceLink(id)}`)}`,
    finding.cached && "cached",
    finding.help && html`<code>${finding.help}</code>`,
    html`fingerprint <code>${finding.fingerprint}</code>`,
  ];
}

export function resultCards({ results }: RunResult, slices: Slices): Markup[] {
  return results.filter(hasOwnOutput).map(
    (task) => html`<article class="card none">
      <p class="marks"><span><b>${task.worker}</b></span><span>${placeLink(task, slices)}</span></p>
      ${block(outputOf(task))}${excerpts(task.citations, slices.get(task.slice_id)?.windows ?? [])}
    </article>`,
  );
}

export function effectCards(run: RunResult, slices: Slices): Markup[] {
  return tasksWithEffects(run).map((task) => {
    const exitCode = task.command?.exit_code ?? undefined;
    return html`<article class="card ${exitCode ? "failed" : "none"}">
      <p class="marks"><span><b>${task.worker}</b></span><span>${placeLink(task, slices)}</span>
      ${exitCode !== undefined && badge(exitCode ? "failed" : "accepted", `exit code ${exitCode}`)}</p>
      ${effectLists(task).map((lines) => block(lines.map(printable).join("\n")))}
    </article>`;
  });
}

export function disagreementRows({ disagreements }: RunResult, slices: Slices): Markup[] {
  return disagreements.map((disagreement) => {
    const said = disagreement.positions.map(
      ({ by, severity, says }) => html`<p><b>${by}</b> ${severity && badge(severity)} ${says}</p>`,
    );
    return html`<div class="row"><div>${placeLink(disagreement, slices)}</div><div>${said}</div></div>`;
  });
}

export function refusalRows({ results }: RunResult, slices: Slices): Markup[] {
  return results
    .filter(({ accepted }) => !accepted)
    .map(
      (task) => html`<div class="row"><div>${placeLink(task, slices)}</div><div>
        <p><b>${task.worker}</b> ${task.needs_person && badge("rejected", "needs a person")} ${task.reason}</p>
        ${task.partial !== undefined && html`<details><summary class="quiet">Its last answer, unchecked</summary>${json(task.partial)}</details>`}
      </div></div>`,
    );
}

export function json(value: unknown): Markup {
  return block(JSON.stringify(value, null, 2) ?? "");
}

function block(text: string): Markup {
  const lines = clip(text, MAX_OUTPUT_CHARS).split(/\r?\n/);
  return html`<pre>${lines.map((line) => html`${line}<br>`)}</pre>`;
}

function placeLink({ slice_id }: Pick<TaskResult, "slice_id">, slices: Slices): Markup {
  return html`${sliceLink(slice_id)} <code>${slices.get(slice_id)?.windows[0]?.file}</code>`;
}
