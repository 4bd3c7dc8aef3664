import type { CommandEnd, RunOptions } from "./command.js";
import type { Sandbox } from "./sandbox.js";

/** A step that did not succeed. No command may follow it. */
export interface FailedStep extends CommandEnd {
  /** For a sentence, such as "the script that prepares it". */
  step: string;
}

/** Runs the scripts that come before a container's first command, while its hosts are open. */
export class Steps {
  #env: Record<string, string> = {};

  constructor(
    private readonly box: Sandbox,
    private readonly options: RunOptions,
    private readonly beforeEach?: () => Promise<void> | undefined,
  ) {}

  /** Variables for the steps alone. The user's own beat them. */
  addEnv(env: Record<string, string>): void {
    this.#env = { ...this.#env, ...env, ...this.box.plan.contract.env };
  }

  /** Call it within `untilFailure`. */
  async run(step: string, script: string): Promise<void> {
    await this.beforeEach?.();
    const end = await this.box.run(script, { ...this.options, env: this.#env });
    if (end.exit_code !== 0) throw new StepFailure({ ...end, step });
  }

  /** `work` goes no further than the first step that fails. */
  async untilFailure(work: () => Promise<void>): Promise<FailedStep | undefined> {
    try {
      await work();
      return undefined;
    } catch (error) {
      if (error instanceof StepFailure) return error.failed;
      throw error;
    }
  }
}

class StepFailure extends Error {
  constructor(readonly failed: FailedStep) {
    super(`${failed.step} failed`);
  }
}
