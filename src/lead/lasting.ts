// A workspace that lasts for as many commands as its holder likes. The record has it as a task with one attempt.

import { StartError } from "../backend/backend.js";
import type { CommandContract } from "../contract/contract.js";
import { PortholeError } from "../contract/errors.js";
import type { Attempt, Effects, Fault, TaskResult } from "../contract/result.js";
import type { Tree } from "../contract/tree.js";
import { redact } from "../material/redact.js";
import type { AttemptFolder } from "../runs/attempt-folder.js";
import { networkFor } from "../workspace/admission.js";
import { Capture } from "../workspace/capture.js";
import { saveChanges } from "../workspace/files-out.js";
import type { SandboxPlan } from "../workspace/sandbox.js";
import type { Caller, RunScope } from "../workspace/scope.js";
import { setUp } from "../workspace/set-up.js";
import { observedIn } from "../workspace/wind-up.js";
import { Workspace } from "../workspace/workspace.js";
import { takeChanges } from "./attempt/work.js";

/** How long it outlasts a process that has fallen silent, as one at a breakpoint does. */
const PATIENCE_MS = 30 * 60_000;
const SET_UP_LOG_BYTES = 64 * 1024;

export interface LastingPlan extends Pick<Caller, "out" | "patch">, Pick<SandboxPlan, "tools"> {
  taskId: string;
  sliceId: string;
  /** The task that it serves, if it is not one of the run's own. */
  parentId?: string;
  /** Its own `command` is not run. */
  contract: CommandContract;
  tree: Tree;
  /** The real path of the folder that the tree comes from. */
  folder?: string;
  /** Called once, when it has been closed or could not be set up. */
  onEnded(task: TaskResult): void;
}

/** A step before the first command, such as the script that prepares the workspace, did not succeed. */
export class SetUpFailed extends PortholeError {
  constructor(
    /** What the steps printed, redacted. */
    readonly log: string,
    reason: string,
  ) {
    super("input", `The workspace could not be set up: ${reason}`, "Mend that step, and open it again.");
  }
}

/** Gives a workspace that is ready for commands. Closing it completes its record. */
export async function openLasting(scope: RunScope, lasting: LastingPlan): Promise<Workspace> {
  const { taskId: task_id, sliceId, tree } = lasting;
  const contract = { ...lasting.contract, command: [], output: { type: "object" } };
  const plan = {
    contract,
    folder: lasting.folder,
    tools: lasting.tools,
    hosts: scope.settings.hosts,
    signal: scope.signal,
    isLasting: true,
  };
  const network = await networkFor(scope, contract);
  const place = { task_id, parent_id: lasting.parentId ?? null, slice_id: sliceId, worker: contract.worker };
  scope.emit({ type: "task-started", ...place });
  const folder = scope.record.openAttempt(task_id);
  folder.writeBriefing({ sliceId, contract, told: [], windows: [] }, undefined);

  const startedMs = Date.now();
  const box = await Workspace.start(scope, { ...plan, id: folder.id, network }, tree).catch((error: unknown) => {
    if (!(error instanceof StartError)) throw error;
    throw new PortholeError("engine", `The workspace did not start: ${error.message}`, "Open it again.", {
      cause: error,
    });
  });
  let setUpFault: Fault | undefined;
  box.defer(async () => {
    const { fault, effects } = await lastLook(box, lasting, setUpFault);
    const task = { ...place, ...(await recordEnd(box, folder, { task_id, fault, effects, startedMs })) };
    scope.emit({ type: "task-ended", task, files: scope.record.writeNote(task) });
    lasting.onEnded(task);
  });

  try {
    folder.writeManifest(box.snapshot.manifest);
    scope.emit({ type: "attempt-started", task_id, attempt_id: folder.id, model: null, container: box.channel.box.id });
    box.channel.keepAliveFor(() => PATIENCE_MS);
    await box.deliver();
    await setUpOrThrow(box);
    return box;
  } catch (error) {
    if (error instanceof SetUpFailed) setUpFault = { failure: "prepare-failed", reason: error.message };
    await box.close();
    throw error;
  }
}

async function setUpOrThrow(box: Workspace): Promise<void> {
  const { stderr } = box.scope.caller;
  const log = new Capture(SET_UP_LOG_BYTES, SET_UP_LOG_BYTES);
  const failed = await setUp(box, {
    timeoutSeconds: box.plan.contract.budget.seconds,
    pipeTo: { stdout: stderr, stderr },
    onOutput: (chunk) => log.add(chunk),
  });
  if (!failed) return;
  const reason = redact(`${failed.step} exited with code ${failed.exit_code}. ${log.lastWords()}`).text.trim();
  throw new SetUpFailed(redact(log.bytes().toString()).text, reason);
}

/** Takes the changes, and saves them where they are wanted. */
async function lastLook(box: Workspace, to: LastingPlan, fault?: Fault): Promise<{ fault?: Fault; effects: Effects }> {
  const earlier = box.over.aborted ? await box.channel.explainEnd() : fault;
  const needsBytes = (to.out ?? to.patch ?? box.watch) !== undefined;
  const { returned, fault: lost } = earlier ? {} : await takeChanges(box, needsBytes);
  const effects = { ...(returned && (await saveChanges(returned, to))), ...observedIn(box) };
  return { fault: earlier ?? lost, effects };
}

async function recordEnd(
  { scope, plan, channel, commands, sha256, isolation }: Workspace,
  folder: AttemptFolder,
  { task_id, fault, effects, startedMs }: { task_id: string; fault?: Fault; effects: Effects; startedMs: number },
) {
  const image = await scope.image(plan.contract.image);
  const attempt: Attempt = {
    attempt_id: folder.id,
    model: null,
    outcome: fault ? "failed" : "accepted",
    cause: fault?.failure ?? null,
    reason: fault?.reason ?? null,
    tokens: 0,
    ms: Date.now() - startedMs,
    receipt: { window_sha256: sha256, image, model_digest: null, sandbox: isolation },
  };
  const answer = fault ? undefined : { text: JSON.stringify({ commands }), cut_off: false };
  const files = folder.writeOutcome({ attempt, answer, granted: [], ...effects }, undefined, channel.stderr.bytes());
  scope.emit({ type: "attempt-ended", task_id, attempt, files });
  const verdict = fault
    ? { accepted: false as const, reason: `${fault.failure}: ${fault.reason}`, result: null }
    : { accepted: true as const, reason: null, result: { commands } };
  return { ...verdict, ...effects, citations: [], attempts: [attempt], children: [] };
}
