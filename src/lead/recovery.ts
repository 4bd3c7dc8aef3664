// Carries out what the recovery policy decides for a task.
import * as z from "zod";
import { hasTool } from "../contract/contract.js";
import { DIAGNOSES, type Diagnosis } from "../contract/events.js";
import type { Attempt, TaskResult } from "../contract/result.js";
import { outputFromZod } from "../validator/output.js";
import { modelHelper } from "./job.js";
import { recoveryTask } from "./prompts.js";
import { pause, RecoveryPolicy, type Rule, ruleFor } from "./recovery-policy.js";
import { widen } from "./resize.js";
import { isOfKind, type Runner, type Task } from "./task.js";

const opinion = z.object({ diagnosis: z.enum(DIAGNOSES), advice: z.string().max(400) });

export class Recovery {
  /** Set when nothing is left to try. */
  needsPerson = false;
  readonly #policy: RecoveryPolicy;

  /** `attempts` and `children` are the task's own lists, which grow. A recovery worker joins the children. */
  constructor(
    private readonly runner: Pick<Runner, "context" | "inputs" | "runChild">,
    { worker: { contract }, role }: Pick<Task, "worker" | "role">,
    private readonly history: { attempts: readonly Attempt[]; children: TaskResult[] },
  ) {
    const { job, settings } = runner.context;
    const allowed = {
      retries: job.recovery.retries,
      escalations: settings.maxEscalations,
      mayWiden: hasTool(contract, "context"),
      mayDiagnose: job.recovery.diagnose && role === "worker",
    };
    this.#policy = new RecoveryPolicy(contract.on_failure === "retry" ? allowed : { retries: 0, escalations: 0 });
  }

  /** The task to try after `last`, if any. */
  async next(task: Task, last: Attempt, hasHadEffect: boolean): Promise<Task | undefined> {
    if (task.signal.aborted) return undefined;
    return this.#follow(
      task,
      hasHadEffect ? "beyond-scope" : ruleFor(task.worker.contract, last),
      last.reason ?? undefined,
    );
  }

  async #follow(task: Task, rule: Rule, feedback: string | undefined): Promise<Task | undefined> {
    const { context, inputs } = this.runner;
    const announce = (diagnosis: Diagnosis, action: string) =>
      context.emit({ type: "recovery", task_id: task.id, diagnosis, action });
    const step = this.#policy.next(rule);
    switch (step.action) {
      case "retry":
        announce("transient", "trying again");
        await pause(step.wait_ms, task.signal);
        return task;
      case "widen": {
        const slice = await widen(task.slice, context.job.slicer, inputs);
        if (!slice) return this.#follow(task, rule, feedback);
        announce("missing-information", "trying again with a wider window");
        return { ...task, slice };
      }
      case "escalate":
        announce("structural", `trying again with ${task.strongest}`);
        return { ...task, model: task.strongest, feedback };
      case "diagnose": {
        const { diagnosis = "beyond-scope", advice } = (await this.#askWhy(task)) ?? {};
        return this.#follow({ ...task, feedback: advice }, diagnosis, advice);
      }
      case "give-up":
        this.needsPerson = true;
        announce("beyond-scope", "nothing is left to try");
        return undefined;
      case "end":
        return undefined;
    }
  }

  async #askWhy(task: Task): Promise<z.infer<typeof opinion> | undefined> {
    if (!isOfKind(task, "model")) return undefined;
    const { contract } = task.worker;
    const { attempts, children } = this.history;
    const budget = { ...contract.budget, steps: 1, tokens: this.runner.context.settings.contextTokens };
    const terms = { worker: "recovery", task: recoveryTask(contract), model: task.strongest, budget };
    const result = await this.runner.runChild(task, {
      worker: modelHelper(task.worker, { ...terms, on_failure: "fail" }, outputFromZod(opinion)),
      role: "recovery",
      model: task.strongest,
      input: attempts.map(({ model, cause, reason }) => ({ model, cause, reason })),
    });
    children.push(result);
    return opinion.safeParse(result.result).data;
  }
}
