// The attempt of a worker that runs a command, and what its exit code means.
import type { CommandContract } from "../../contract/contract.js";
import { parseJson } from "../../contract/json.js";
import type { Effects, Fault } from "../../contract/result.js";
import { tellingLines } from "../../material/excerpt.js";
import { redact } from "../../material/redact.js";
import type { NamedWindow } from "../../material/stage.js";
import { citedLines } from "../../material/views.js";
import { claimsIn } from "../../validator/claims.js";
import type { Answer } from "../../validator/validate.js";
import { type CommandEnd, STOP_CODES } from "../../workspace/command.js";
import { PATCH_TOO_LARGE, patchOf } from "../../workspace/files-out.js";
import type { TestOutput } from "../../workspace/install/tally.js";
import { limitWarning } from "../../workspace/limits.js";
import { faultOf } from "../../workspace/lost.js";
import type { Sandbox } from "../../workspace/sandbox.js";
import type { Caller } from "../../workspace/scope.js";
import { setUp } from "../../workspace/set-up.js";
import type { FailedStep } from "../../workspace/steps.js";
import { observedIn } from "../../workspace/wind-up.js";
import { Workspace } from "../../workspace/workspace.js";
import type { RunContext } from "../context.js";
import type { Task } from "../task.js";
import { CommandOutput } from "./command-output.js";
import { answerFromSarif } from "./sarif-answer.js";
import type { AttemptState } from "./session.js";
import { commandFor, tallyToKeep } from "./tests.js";
import { onTheClock, takeChanges, type WorkOutcome } from "./work.js";

const EXIT_CODES: Partial<Record<Fault["failure"], number>> = {
  timeout: STOP_CODES.timeout,
  "out-of-memory": STOP_CODES.memory,
};

type Printed = NonNullable<Effects["command"]>;

export async function workAsCommand(
  context: RunContext,
  task: Task<CommandContract>,
  box: Sandbox,
  { windows }: AttemptState,
): Promise<WorkOutcome> {
  const { contract, checks, review } = task.worker;
  const caller = task.parentId === null ? context.caller : {};
  const output = new CommandOutput(box, contract);
  const tests = contract.tally ? new (await import("../../workspace/install/tally.js")).TestOutput() : undefined;
  const end = await runInTime(task, box, { output, tests }, caller);
  const exit_code = "failure" in end ? (EXIT_CODES[end.failure] ?? null) : end.exit_code;
  const command = { exit_code, ...output.redacted() };
  // A program that fills its disk often removes what it wrote before it exits.
  if (exit_code !== 0 && /no space left on device/i.test(command.stdout + command.stderr))
    context.warn(limitWarning("scratch", contract));

  const needsBytes = (caller.out ?? caller.patch ?? box.watch ?? checks[0] ?? review) !== undefined;
  const { fault: lost, returned } = await takeChanges(box, needsBytes);
  // A list of changes that is too long to take is no fault of a command whose files nobody wants.
  const fault = lost?.failure === "output-flood" && !needsBytes ? undefined : lost;
  if (lost && !fault) context.warn(`"${contract.worker}" has no list of changes, since ${lost.reason}.`);

  let ending = fault ?? ("failure" in end ? end : (failureOf(end, contract, command) ?? output.answer(command.stdout)));
  if ("text" in ending && contract.sarif) ending = await answerFromSarif(ending, box, windows);
  if ("text" in ending && contract.output && box instanceof Workspace) windows.push(...(await citedIn(ending, box)));
  const effects = { command, ...tallyToKeep(tests), ...observedIn(box) };
  if (!review || contract.sarif || !returned?.changes.length) return { ending, effects, returned };

  const patch = await patchOf(returned);
  if (patch === undefined) return { ending: { failure: "output-flood", reason: PATCH_TOO_LARGE }, effects };
  return { ending, effects: { ...effects, patch: redact(patch).text }, returned };
}

/** When the time is up, only the command is killed, so that its files can still be taken. */
async function runInTime(
  task: Task<CommandContract>,
  box: Sandbox,
  { output, tests }: { output: CommandOutput; tests?: TestOutput },
  { stdin, stdout, stderr }: Caller,
): Promise<CommandEnd | FailedStep | Fault> {
  const late = new AbortController();
  const { signal } = late;
  const setUpAndRun = async () =>
    // What set-up prints is no part of the command's stdout.
    (await setUp(box, {
      signal,
      pipeTo: { stdout: stderr, stderr },
      onOutput: (data) => output.add(data, "stderr"),
    })) ??
    box.run(await commandFor(box, task.worker.contract), {
      signal,
      stdin: task.input === undefined ? stdin : JSON.stringify(task.input),
      pipeTo: { stdout, stderr },
      onOutput: (data, stream) => {
        output.add(data, stream);
        tests?.add(data, stream);
      },
    });
  const end = await onTheClock(box, task, (fault) => late.abort(fault), setUpAndRun).catch(faultOf);
  if ("failure" in end || !end.stopped) return end;
  return end.stopped === "memory"
    ? { failure: "out-of-memory", reason: "the command ran out of memory" }
    : signal.reason;
}

function failureOf(end: CommandEnd | FailedStep, { exit_codes }: CommandContract, printed: Printed): Fault | undefined {
  const failed = (failure: Fault["failure"], who: string) => {
    const lines = tellingLines(printed.stdout, printed.stderr).join(" | ");
    return { failure, reason: `${who} exited with code ${end.exit_code}${lines && `: ${lines}`}` };
  };
  if ("step" in end) return failed("prepare-failed", end.step);
  return exit_codes === "any" || exit_codes.includes(end.exit_code)
    ? undefined
    : failed("command-failed", "the command");
}

/** The lines that an answer cites, from the host's copy of the tree. */
function citedIn({ text }: Answer, { snapshot }: Workspace): Promise<NamedWindow[]> {
  const json = parseJson(text);
  return citedLines(snapshot.tree, "value" in json ? claimsIn(json.value).flatMap(({ evidence }) => evidence) : []);
}
