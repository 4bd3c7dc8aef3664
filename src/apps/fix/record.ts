// In a run's record, a fix is one task. Its attempts are the tries, and its children the workspaces that it opened.
import type { Attempt, Effects, Receipt, TaskResult } from "../../contract/result.js";
import type { Variation, WorkspaceRun } from "../../lead/workspace-run.js";
import type { Snapshot } from "../../material/snapshot.js";
import type { Workspace } from "../../workspace/workspace.js";

const PLACE = { task_id: "s1.fix", parent_id: null, slice_id: "s1", worker: "fix" };
const CONTRACT = { worker: "fix", workspace: true, output: { type: "object" } };

export interface OpenAttempt {
  id: string;
  /** `says` is why it was refused, or else what was found. */
  end(outcome: { accepted: boolean; says: string; model: string | null } & Effects): Attempt;
}

export class FixRecord {
  readonly #attempts: Attempt[] = [];
  readonly #children: TaskResult[] = [];
  #accepted: { result: unknown; effects: Effects } | undefined;
  #receipt: Pick<Receipt, "image" | "sandbox"> = { image: "", sandbox: null };

  constructor(
    private readonly run: WorkspaceRun,
    private readonly original: Snapshot,
  ) {
    run.context.emit({ type: "task-started", ...PLACE });
  }

  get tokensSpent(): number {
    const { prompt_tokens, output_tokens } = this.run.context.record.usage;
    return prompt_tokens + output_tokens;
  }

  async open(name: string, variation: Variation): Promise<Workspace> {
    const parent = { task_id: PLACE.task_id, children: this.#children };
    const box = await this.run.open(name, { ...variation, parent });
    this.#receipt = { image: await box.scope.image(box.plan.contract.image), sandbox: box.isolation };
    return box;
  }

  beginAttempt(): OpenAttempt {
    const { context } = this.run;
    const [startedMs, spentBefore] = [Date.now(), this.tokensSpent];
    const folder = context.record.openAttempt(PLACE.task_id);
    folder.writeBriefing({ sliceId: PLACE.slice_id, contract: CONTRACT, told: [], windows: [] }, undefined);
    folder.writeManifest(this.original.manifest);
    return {
      id: folder.id,
      end: ({ accepted, says, model, ...effects }) => {
        const attempt: Attempt = {
          attempt_id: folder.id,
          model,
          outcome: accepted ? "accepted" : "rejected",
          cause: accepted ? null : "user-check",
          reason: accepted ? null : says,
          tokens: this.tokensSpent - spentBefore,
          ms: Date.now() - startedMs,
          receipt: { ...this.#receipt, window_sha256: this.original.sha256, model_digest: null },
        };
        const result = accepted ? { answer: says } : {};
        const answer = { text: JSON.stringify(result), cut_off: false };
        const files = folder.writeOutcome({ attempt, answer, granted: [], ...effects });
        context.emit({ type: "attempt-ended", task_id: PLACE.task_id, attempt, files });
        this.#attempts.push(attempt);
        if (accepted) this.#accepted = { result, effects };
        return attempt;
      },
    };
  }

  /** `reason` is why nothing was accepted, if nothing was. */
  end(reason: string): void {
    const verdict = this.#accepted
      ? { accepted: true as const, reason: null, result: this.#accepted.result, ...this.#accepted.effects }
      : { accepted: false as const, reason, result: null };
    this.run.add({ ...PLACE, ...verdict, citations: [], attempts: this.#attempts, children: this.#children });
  }
}
