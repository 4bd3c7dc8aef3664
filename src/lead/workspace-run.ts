import type { CommandContract } from "../contract/contract.js";
import { PortholeError } from "../contract/errors.js";
import type { RunResult, TaskResult } from "../contract/result.js";
import type { Slicing } from "../contract/slice.js";
import type { Tree } from "../contract/tree.js";
import type { Workspace } from "../workspace/workspace.js";
import type { RunContext } from "./context.js";
import { type LastingPlan, openLasting } from "./lasting.js";
import { announceRun, concludeRun, type UnsealedResult } from "./run.js";

/** How one workspace differs from what the run's job describes. */
export interface Variation extends Pick<LastingPlan, "out" | "patch" | "tools"> {
  /** Stands in for the job's folder as it is now. */
  tree?: Tree;
  /** A task of the holder's own. The workspace then joins its children, and is not among the run's results. */
  parent?: Pick<TaskResult, "task_id" | "children">;
}

/** A recorded run whose holder opens the workspaces and gives the commands. Its job has one tree, and one command's contract. */
export class WorkspaceRun {
  readonly #opened = new Set<Workspace>();
  readonly #results: TaskResult[] = [];
  #finishing: Promise<RunResult> | undefined;

  constructor(
    readonly context: RunContext,
    private readonly slicing: Slicing,
  ) {
    announceRun(context, slicing);
  }

  /** Lists the job's folder as it is now. */
  async tree(): Promise<Tree> {
    const ref = this.slicing.slices[0]?.tree;
    const tree = ref && (await this.context.job.slicer.tree?.(ref));
    if (!tree) throw new PortholeError("usage", "A workspace needs a folder.", "Give `path` one.");
    return tree;
  }

  /** `name` is its worker's name in the record: letters, digits, - and _. */
  async open(name: string, { tree, parent, ...rest }: Variation = {}): Promise<Workspace> {
    const { context } = this;
    const box = await openLasting(context, {
      ...rest,
      taskId: context.record.newTaskId(`${parent?.task_id ?? "s1"}.${name}`),
      parentId: parent?.task_id,
      sliceId: "s1",
      contract: { ...(context.job.workers[0]?.contract as CommandContract), worker: name },
      tree: tree ?? (await this.tree()),
      folder: this.slicing.slices[0]?.tree?.path,
      onEnded: (task) => (parent?.children ?? this.#results).push(task),
    });
    this.#opened.add(box);
    return box;
  }

  /** Ends a task of the holder's own. */
  add(task: TaskResult): void {
    this.context.emit({ type: "task-ended", task, files: this.context.record.writeNote(task) });
    this.#results.push(task);
  }

  /** Closes all that is open, and seals the record. `amend` has the last word on the result. It is idempotent. */
  finish(amend?: (result: UnsealedResult) => UnsealedResult): Promise<RunResult> {
    this.#finishing ??= this.#finish(amend);
    return this.#finishing;
  }

  async #finish(amend: Parameters<WorkspaceRun["finish"]>[0]): Promise<RunResult> {
    const { context } = this;
    try {
      await Promise.all([...this.#opened].map((box) => box.close()));
      return await concludeRun(context, this.slicing, this.#results, amend);
    } finally {
      await context.close();
    }
  }
}
