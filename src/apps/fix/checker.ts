// Runs the check, each time in a workspace of its own.
import { PortholeError } from "../../contract/errors.js";
import { printable } from "../../contract/text.js";
import { SetUpFailed } from "../../lead/lasting.js";
import { tellingLines } from "../../material/excerpt.js";
import { redact } from "../../material/redact.js";
import { TestOutput } from "../../workspace/install/tally.js";
import { SandboxLost } from "../../workspace/lost.js";
import type { Workspace } from "../../workspace/workspace.js";
import { type Entries, treeOf } from "./patch.js";
import type { RunCheck } from "./proof/proof.js";
import { type CheckRun, ranToItsEnd } from "./proof/tallies.js";
import type { FixRecord } from "./record.js";

/** A patch may loop for ever. Where the tests all ran before, it gets this many times as long, and a minute more. */
const SLOWER_BY = 10;
const GRACE_SECONDS = 60;

/** What says that the check's own program is missing. A worker could only supply one that passes. */
const NOT_STARTED = [
  /^(\/bin\/)?(ba)?sh: (line )?(\d+: )?(\S+: ((command )?not found|Permission denied|No such file)|cannot open)/m,
  /^\S*python[\d.]*: (No module named|can't open file)/m,
  /^npm (error|ERR!) Missing script|^Could not find '|requireStack: \[\]/m,
];

export class Checker {
  /** The files that the check itself writes. */
  readonly written = new Set<string>();
  #patientSeconds: number | undefined;

  constructor(
    private readonly record: FixRecord,
    private readonly script: string,
    /** The user has set the time for each command, which then holds. */
    private readonly hasOwnTime: boolean,
  ) {}

  /** Throws if the check cannot judge anything. */
  async first(original: Entries): Promise<CheckRun> {
    const box = await this.record.open("original", { tree: treeOf(original) });
    try {
      const run = await this.#runIn(box);
      requireTests(run);
      await box.killAll();
      const changes = await box.changes().catch(() => []);
      for (const { path } of changes) this.written.add(path);
      if (!this.hasOwnTime && ranToItsEnd(run)) this.#patientSeconds = GRACE_SECONDS + (SLOWER_BY * run.ms) / 1000;
      return run;
    } finally {
      await box.close();
    }
  }

  /** A patch that breaks the build, or ends the container, has failed the check. */
  readonly again: RunCheck = async (tree, purpose) => {
    let box: Workspace | undefined;
    try {
      box = await this.record.open(purpose, { tree: treeOf(tree) });
      return await this.#runIn(box);
    } catch (error) {
      const isLost = error instanceof SandboxLost && error.fault.failure !== "cancelled";
      if (purpose !== "patched" || !(isLost || error instanceof SetUpFailed)) throw error;
      return { exit_code: 1, output: error instanceof SetUpFailed ? error.log : error.message, ms: 0 };
    } finally {
      await box?.close();
    }
  };

  async #runIn(box: Workspace): Promise<CheckRun> {
    const started = Date.now();
    const timeoutSeconds = Math.min(box.plan.contract.budget.seconds, this.#patientSeconds ?? Infinity);
    const tests = new TestOutput();
    const { exit_code, stdout, stderr } = await box.exec(["sh", "-c", this.script], {
      timeoutSeconds,
      onOutput: tests.add,
    });
    return { exit_code, output: redact(`${stdout}\n${stderr}`).text, ms: Date.now() - started, tally: tests.tally() };
  }
}

function requireTests({ exit_code, output, tally }: CheckRun): void {
  // pytest and unittest exit with 5 when they find no test.
  const foundNone = tally?.passed === 0 && tally.failed === 0 && [0, 5].includes(exit_code);
  if (!foundNone && (tally || exit_code === 0 || !NOT_STARTED.some((sign) => sign.test(output)))) return;
  const remedy = "Correct --check, or add --install if it needs the project's dependencies.";
  throw new PortholeError("input", printable(`The check ran no test: ${tellingLines(output).join(" | ")}`), remedy);
}
