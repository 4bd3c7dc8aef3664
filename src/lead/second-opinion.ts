import { z } from "zod";
import type { TaskResult } from "../contract/result.js";
import { atLeast } from "../contract/severity.js";
import { claimsIn } from "../validator/claims.js";
import { outputFromZod } from "../validator/output.js";
import { childOf, type Run } from "./context.js";
import { helperOf } from "./job.js";
import { reviewerTask } from "./prompts.js";
import { type Solution, solve } from "./solve.js";

const MAX_ROUNDS = 2;

const opinion = z.object({
  verdict: z.enum(["approve", "revise", "reject"]),
  issues: z.array(z.string().max(300)).max(3),
});

export type Reviewed = Solution & Pick<TaskResult, "second_opinion">;

/** Has another model check an accepted result. It sees the result, and none of the steps that led there. */
export async function secondOpinion(run: Run, first: Solution): Promise<Reviewed> {
  let solution = first;
  for (let round = 1; needsReview(solution); round++) {
    const { task, verdict, granted } = solution;
    const { contract } = task.worker;
    const model = reviewerFor(run, task.model);
    const tools = contract.tools.some((tool) => tool !== "context") ? (["read", "search"] as const) : [];
    const terms = {
      worker: "reviewer",
      task: reviewerTask(contract),
      criteria: contract.criteria,
      model,
      tools: [...tools],
    };
    const review = await run.delegate(
      childOf(run, task, {
        worker: helperOf(task.worker, terms, outputFromZod(opinion)),
        slice: { ...task.slice, windows: [...task.slice.windows, ...granted] },
        input: verdict.value,
        role: "reviewer",
        model,
        strongest: model,
      }),
    );
    solution = { ...solution, children: [...solution.children, review] };

    const said = opinion.safeParse(review.result).data;
    if (said?.verdict === "approve") return { ...solution, second_opinion: { model, rounds: round } };
    const issues = said?.issues.join("; ") || "it gave no reason";
    if (!said) return overruled(solution, `no second opinion could be had: ${review.reason}`);
    if (said.verdict === "reject") return overruled(solution, `the reviewer rejected it: ${issues}`);
    if (round === MAX_ROUNDS || contract.command) return overruled(solution, `the reviewer did not agree: ${issues}`);

    const feedback = `${JSON.stringify(verdict.value)}. A reviewer found: ${issues}`;
    const revised = await solve(run, { ...task, feedback });
    solution = {
      ...revised,
      attempts: [...solution.attempts, ...revised.attempts],
      children: [...solution.children, ...revised.children],
    };
  }
  return solution;
}

function needsReview({ task, verdict }: Solution): boolean {
  const floor = task.worker.review;
  if (!floor || !verdict.accepted) return false;
  return floor === "none" || claimsIn(verdict.value).some(({ severity }) => severity && atLeast(severity, floor));
}

/** After an escalation the reviewer's model may be the one that answered. Then another of the run's models serves. */
function reviewerFor({ settings: { models }, warn }: Run, author: string): string {
  const other = [models.reviewer, models.lead, models.worker].find((model) => model !== author);
  if (!other)
    warn(`Second opinions come from ${author}, which also gave the first. Name another with --reviewer-model.`);
  return other ?? author;
}

function overruled(solution: Solution, reason: string): Reviewed {
  const verdict = { accepted: false as const, check: "second-opinion", reason, value: solution.verdict.value };
  return { ...solution, verdict, needsPerson: !solution.task.signal.aborted };
}
