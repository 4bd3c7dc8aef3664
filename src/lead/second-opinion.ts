import * as z from "zod";
import type { Finding, TaskResult } from "../contract/result.js";
import { atLeast } from "../contract/severity.js";
import type { Models } from "../models/roles.js";
import { outputFromZod } from "../validator/output.js";
import { findingsOf } from "./consolidate.js";
import type { RunContext } from "./context.js";
import { type Job, modelHelper } from "./job.js";
import { paragraphs, patchNote, reviewerTask } from "./prompts.js";
import { type Solution, solve } from "./solve.js";
import type { Runner } from "./task.js";

const MAX_ROUNDS = 2;

const opinion = z.object({
  verdict: z.enum(["approve", "revise", "reject"]),
  issues: z.array(z.string().max(300)).max(3),
});

export type Reviewed = Solution & Pick<TaskResult, "second_opinion">;

/** Has another model check an accepted result. It sees the result and its patch, and none of the steps that led there. */
export async function secondOpinion(runner: Runner, first: Solution): Promise<Reviewed> {
  const { context } = runner;
  if (!needsReview(first, context)) return first;
  let solution = first;
  // A revision is reviewed whatever it says, or withdrawing a finding would be a way round the reviewer.
  for (let round = 1; solution.verdict.accepted; round++) {
    const { task, verdict, granted } = solution;
    const { contract } = task.worker;
    const model = reviewerFor(context.models, task.model);
    if (model === task.model)
      context.warn(
        `Second opinions come from ${model}, which also gave the first. Name another with --reviewer-model.`,
      );
    const tools =
      contract.kind === "model" && contract.tools.some((tool) => tool !== "context")
        ? (["read", "search"] as const)
        : [];
    const terms = {
      worker: "reviewer",
      task: reviewerTask(contract),
      criteria: contract.criteria,
      model,
      tools: [...tools],
    };
    const note = paragraphs(task.slice.note, patchNote(solution.effects?.patch));
    const review = await runner.runChild(task, {
      worker: modelHelper(task.worker, terms, outputFromZod(opinion)),
      slice: { ...task.slice, note, windows: [...task.slice.windows, ...granted] },
      input: verdict.value,
      role: "reviewer",
      model,
      strongest: model,
    });
    solution = { ...solution, children: [...solution.children, review] };

    const said = opinion.safeParse(review.result).data;
    if (said?.verdict === "approve") return { ...solution, second_opinion: { model, rounds: round } };
    const issues = said?.issues.join("; ") || "it gave no reason";
    if (!said) return overruled(solution, context.job, `no second opinion could be had: ${review.reason}`);
    if (said.verdict === "reject") return overruled(solution, context.job, `the reviewer rejected it: ${issues}`);
    if (round === MAX_ROUNDS || contract.kind === "command")
      return overruled(solution, context.job, `the reviewer did not agree: ${issues}`);

    const feedback = `${JSON.stringify(verdict.value)}. A reviewer found: ${issues}`;
    const revised = await solve(runner, { ...task, feedback });
    solution = {
      ...revised,
      attempts: [...solution.attempts, ...revised.attempts],
      children: [...solution.children, ...revised.children],
    };
  }
  return solution;
}

/** What the operator has accepted already needs nobody else's opinion. */
function needsReview(solution: Solution, { job, settings }: RunContext): boolean {
  const floor = solution.task.worker.review;
  if (floor === undefined || floor === "all") return floor === "all";
  return findingsIn(solution, job).some(
    ({ severity, fingerprint }) => atLeast(severity, floor) && !settings.suppress.includes(fingerprint),
  );
}

function findingsIn({ task, verdict }: Solution, { interpreter }: Job): Finding[] {
  if (!verdict.accepted) return [];
  const said = {
    slice_id: task.sliceId,
    worker: task.worker.contract.worker,
    result: verdict.value,
    citations: verdict.citations,
  };
  return findingsOf(said, new Map([[task.sliceId, task.slice]]), interpreter);
}

/** After an escalation the reviewer's model may be the one that answered. Then another of the run's models serves. */
export function reviewerFor(models: Models, author: string): string {
  return [models.reviewer, models.lead, models.worker].find((model) => model !== author) ?? author;
}

/** The fingerprints let a person who agrees with the reviewer suppress the findings. */
function overruled(solution: Solution, job: Job, why: string): Reviewed {
  const fingerprints = findingsIn(solution, job).map(({ fingerprint }) => fingerprint);
  const reason = fingerprints.length > 0 ? `${why} (fingerprint ${fingerprints.join(", ")})` : why;
  const verdict = { accepted: false as const, check: "second-opinion", reason, value: solution.verdict.value };
  const { patch: _, ...effects } = solution.effects ?? {};
  return { ...solution, verdict, effects, needsPerson: !solution.task.signal.aborted };
}
