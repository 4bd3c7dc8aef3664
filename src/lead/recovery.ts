import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { DIAGNOSES, type Diagnosis } from "../contract/events.js";
import type { Attempt, Failure, TaskResult } from "../contract/result.js";
import { outputFromZod } from "../validator/output.js";
import { childOf, type Run, type Task } from "./context.js";
import { helperOf } from "./job.js";
import { recoveryTask } from "./prompts.js";
import { widen } from "./resize.js";

const BACK_OFF_MS = 250;
const MAX_BACK_OFF_MS = 10_000;
/** Tries that the machinery lost, with no fault of the task's, are counted apart from the job's retries. */
const MAX_MISHAPS = 6;

type Rule = Diagnosis | "mishap" | "unclear" | "final";

const RULES: Record<Failure, Rule> = {
  "endpoint-lost": "mishap",
  "quota-full": "mishap",
  throttled: "mishap",
  evicted: "mishap",
  "connection-lost": "mishap",
  unschedulable: "transient",
  "start-failed": "transient",
  "mount-mismatch": "transient",
  "model-unreachable": "transient",
  "model-error": "transient",
  crash: "transient",
  timeout: "transient",
  "output-flood": "transient",
  protocol: "transient",
  "gave-up": "unclear",
  "budget-spent": "unclear",
  "out-of-memory": "beyond-scope",
  "command-failed": "beyond-scope",
  "prepare-failed": "beyond-scope",
  "check-broken": "beyond-scope",
  "window-too-large": "beyond-scope",
  // The stage splits the window, and runs each half as a task of its own.
  "prompt-too-long": "final",
  straggler: "final",
  cancelled: "final",
};

/** The same command on the same files does the same again. */
const REPEATABLE: ReadonlySet<string | null> = new Set<Failure>(["timeout", "output-flood"]);

const opinion = z.object({ diagnosis: z.enum(DIAGNOSES), advice: z.string().max(400) });

/** Decides what follows each attempt of one task that was not accepted. Every way on has a count that runs out. */
export class Recovery {
  /** Set when nothing is left to try. */
  needsPerson = false;
  readonly #used = { mishaps: 0, retries: 0, escalations: 0, widenings: 0, opinions: 0 };

  constructor(
    private readonly run: Run,
    private readonly children: TaskResult[],
  ) {}

  /** The task to try next, if any. */
  async next(task: Task, attempts: readonly Attempt[]): Promise<Task | undefined> {
    const last = attempts.at(-1);
    const rule = last && ruleFor(task, last);
    if (!last || !rule || rule === "final" || task.signal.aborted) return undefined;
    if (rule === "mishap" && this.#used.mishaps < MAX_MISHAPS) {
      return this.#retry(task, last.cause === "endpoint-lost" ? 0 : 2 ** this.#used.mishaps * 2, "mishaps");
    }
    const next =
      task.worker.contract.on_failure === "retry" &&
      ((await this.#treat(task, rule, last.reason)) ?? (await this.#askWhy(task, rule, attempts)));
    if (next) return next;
    this.needsPerson = true;
    this.#announce(task, "beyond-scope", "nothing is left to try");
    return undefined;
  }

  async #treat(task: Task, rule: Rule, feedback: string | null): Promise<Task | undefined> {
    const { job, settings } = this.run;
    const used = this.#used;
    if (rule === "transient" && used.retries < job.recovery.retries)
      return this.#retry(task, 2 ** used.retries, "retries");
    if (rule === "missing-information" && used.widenings++ === 0 && task.worker.contract.tools.includes("context")) {
      const slice = await widen(task.slice, this.run);
      if (slice) return this.#announce({ ...task, slice }, rule, "trying again with a wider window");
    }
    const helpedByStrength =
      rule === "structural" || rule === "missing-information" || (rule === "unclear" && !job.recovery.diagnose);
    if (helpedByStrength && used.escalations < settings.maxEscalations) {
      used.escalations++;
      const escalated = { ...task, model: task.strongest, feedback: feedback ?? undefined };
      return this.#announce(escalated, "structural", `trying again with ${task.strongest}`);
    }
    return undefined;
  }

  /** Asks a recovery worker, once. If that fails too, the task simply ends. */
  async #askWhy(task: Task, rule: Rule, attempts: readonly Attempt[]): Promise<Task | undefined> {
    const { run } = this;
    if (rule !== "unclear" || !run.job.recovery.diagnose || task.role !== "worker" || this.#used.opinions++ > 0)
      return undefined;
    const { contract } = task.worker;
    const budget = { ...contract.budget, steps: 1, tokens: run.settings.contextTokens };
    const terms = { worker: "recovery", task: recoveryTask(contract), on_failure: "fail" as const, budget };
    const result = await run.delegate(
      childOf(run, task, {
        worker: helperOf(task.worker, terms, outputFromZod(opinion)),
        role: "recovery",
        model: task.strongest,
        input: attempts.map(({ model, cause, reason }) => ({ model, cause, reason })),
      }),
    );
    this.children.push(result);
    const found = opinion.safeParse(result.result).data;
    return found && this.#treat({ ...task, feedback: found.advice }, found.diagnosis, found.advice);
  }

  async #retry(task: Task, waitUnits: number, counter: "mishaps" | "retries"): Promise<Task> {
    this.#used[counter]++;
    this.#announce(task, "transient", "trying again");
    await sleep(Math.min(waitUnits * BACK_OFF_MS, MAX_BACK_OFF_MS), undefined, { signal: task.signal }).catch(() => {});
    return task;
  }

  #announce(task: Task, diagnosis: Diagnosis, action: string): Task {
    this.run.emit({ type: "recovery", task_id: task.id, diagnosis, action });
    return task;
  }
}

function ruleFor({ worker: { contract } }: Task, { outcome, cause }: Attempt): Rule {
  if (contract.command && (outcome === "rejected" || REPEATABLE.has(cause))) return "beyond-scope";
  if (outcome === "failed") return RULES[cause as Failure];
  // A worker that may ask for more lines, and cites one that it lacks, has shown what it needs.
  return cause === "citation" && contract.tools.includes("context") ? "missing-information" : "structural";
}
