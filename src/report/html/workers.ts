import { type Attempt, flatten, type Receipt, type RunResult, type TaskResult } from "../../contract/result.js";
import { lineIndexOf } from "../../contract/slice.js";
import { plural } from "../../contract/text.js";
import { placeOf } from "../coverage.js";
import { duration } from "../outline.js";
import { wholeWindow } from "./excerpt.js";
import { json, type Slices } from "./findings.js";
import { badge, html, type Markup, pairs } from "./markup.js";

/** Windows are left out once this much of them is in the page. The best slices come first. */
const MAX_WINDOW_CHARS = 1_000_000;
const MARKUP_CHARS_PER_LINE = 30;

/** Most attempts share their settings, so each distinct set is shown once, and numbered. */
type Sandboxes = Map<string, { number: number; uses: number; settings: Settings }>;
type Settings = NonNullable<Receipt["sandbox"]>;

export function sandboxesOf({ results }: RunResult): Sandboxes {
  const sandboxes: Sandboxes = new Map();
  for (const { receipt } of flatten(results).flatMap(({ attempts }) => attempts)) {
    if (!receipt.sandbox) continue;
    const settings = sharedPart(receipt.sandbox);
    const key = JSON.stringify(settings);
    const known = sandboxes.get(key) ?? { number: sandboxes.size + 1, uses: 0, settings };
    sandboxes.set(key, { ...known, uses: known.uses + 1 });
  }
  return sandboxes;
}

/** Each Pod has a name of its own. */
function sharedPart({ applied: { pod: _, ...applied }, inside }: Settings): Settings {
  return { applied, inside };
}

export function sandboxRows(sandboxes: Sandboxes): Markup[] {
  return [...sandboxes.values()].map(({ number, uses, settings: { applied, inside } }) => {
    const gist = ["engine", "runtime", "network", "user"].flatMap((name) =>
      typeof applied[name] === "string" ? [name === "engine" ? applied[name] : `${name} ${applied[name]}`] : [],
    );
    return html`<details class="branch"><summary><b>${number}</b><span>${gist.join(", ")}</span>
      <span class="quiet">${plural(uses, "attempt")}</span></summary>
      <div class="columns" id="sandbox-${number}"><div><h4>What the engine says that it applied</h4>${pairs(applied)}</div>
      <div><h4>What the container saw from inside</h4>${pairs(inside)}</div></div></details>`;
  });
}

/** For each slice: its tasks, their attempts and children, and the window that they were given. */
export function workerRows(run: RunResult, slices: Slices, sandboxes: Sandboxes): Markup[] {
  const tasksOf = new Map(run.slices.map(({ slice_id }) => [slice_id, [] as TaskResult[]]));
  for (const task of run.results) tasksOf.get(task.slice_id)?.push(task);
  let chars = 0;
  return run.slices.map((slice) => {
    const tasks = tasksOf.get(slice.slice_id) ?? [];
    const { windows = [], note } = slices.get(slice.slice_id) ?? {};
    chars += windows.reduce(
      (sum, window) => sum + window.text.length + lineIndexOf(window).length * MARKUP_CHARS_PER_LINE,
      0,
    );
    const given =
      windows.length > 0 && chars <= MAX_WINDOW_CHARS
        ? html`${windows.map(wholeWindow)}${note?.split("\n").map((line) => html`<p class="quiet">${line}</p>`)}`
        : html`<p class="quiet">The window is in the run's slices.json.</p>`;
    const chips = tasks.map(({ accepted, worker }) =>
      badge(accepted ? "accepted" : "failed", `${accepted ? "✓" : "✕"} ${worker}`),
    );
    return html`<details class="branch"><summary><b>${slice.slice_id}</b><code>${placeOf(slice)}</code>
      <span class="chips">${tasks.length > 0 ? chips : badge("none", "not started")}</span></summary>
      <div id="slice-${slice.slice_id}">${tasks.map((task) => taskTree(task, sandboxes))}<h4>What was given</h4>${given}</div>
    </details>`;
  });
}

function taskTree(task: TaskResult, sandboxes: Sandboxes): Markup {
  const marks = [task.cached && "from the cache", task.second_opinion && `confirmed by ${task.second_opinion.model}`];
  return html`<div class="task"><p><b>${task.task_id}</b> <span class="quiet">${task.reason ?? marks.filter(Boolean).join(", ")}</span></p>
    ${task.attempts.map((attempt) => attemptRow(attempt, sandboxes))}
    ${task.accepted && html`<details><summary>Its answer</summary>${json(task.result)}</details>`}
    ${task.children.map((child) => taskTree(child, sandboxes))}</div>`;
}

function attemptRow(
  { outcome, model, ms, tokens, cause, reason, receipt, attempt_id }: Attempt,
  sandboxes: Sandboxes,
): Markup {
  const number = receipt.sandbox && sandboxes.get(JSON.stringify(sharedPart(receipt.sandbox)))?.number;
  const cost = [model ?? "a command", duration(ms), tokens > 0 && plural(tokens, "token")].filter(Boolean).join(", ");
  return html`<details><summary>${badge(outcome)} ${cost}${cause && html` <span class="quiet">${cause}: ${reason}</span>`}</summary>
    ${pairs({
      attempt: attempt_id,
      "window SHA-256": receipt.window_sha256,
      image: receipt.image,
      "model digest": receipt.model_digest,
      sandbox: number ? html`<a href="#sandbox-${number}">sandbox ${number}</a>` : "no container started",
    })}</details>`;
}
