// Who does the work: the user's command, a known agent, or porthole's own worker.
import { PortholeError } from "../../contract/errors.js";
import type { Part } from "../../workspace/install/plan.js";
import { SandboxLost } from "../../workspace/lost.js";
import { askModel, serveModel, usableModel } from "../../workspace/model.js";
import type { RunScope } from "../../workspace/scope.js";
import type { Workspace } from "../../workspace/workspace.js";
import { AGENTS, type AgentName, DEFAULT_ATTEMPTS } from "./agents.js";
import { commandWorker } from "./command-worker.js";
import type { FixTerms } from "./options.js";
import { isWorthTracing, type SuspectLine, traceCheck } from "./own/spectrum.js";
import { type Models, OwnWorker } from "./own/worker.js";
import type { Assignment, Worker } from "./worker.js";

interface Hired {
  worker: Worker;
  attempts: number;
  /** What is installed for it, beside the project's own dependencies. */
  tools?: Part[];
  equip(box: Workspace): Promise<Workspace>;
}

/** Throws if it needs a model, and there is none. A command may need none. `open` gives a workspace with the project. */
export async function hire(
  scope: RunScope,
  terms: FixTerms,
  assignment: Assignment,
  open: () => Promise<Workspace>,
): Promise<Hired> {
  const { agent, command, attempts = agent || command ? DEFAULT_ATTEMPTS.other : DEFAULT_ATTEMPTS.own } = terms;
  const { models } = scope.settings;
  const usual = command ? models.worker : await usableModel(scope, models.worker);
  const equip = (box: Workspace) => serveModel(box, usual).then(() => box);
  if (command) return { worker: commandWorker("the command", command, assignment), attempts, equip };
  if (agent) {
    const worker = commandWorker(agent, ["sh", "-c", AGENTS[agent].run], assignment);
    return { worker, attempts, equip, tools: [await installOf(agent)] };
  }

  const stronger = await strongerThan(usual, scope);
  const ask: Models["ask"] = (model, conversation, attemptId) =>
    askModel(scope, attemptId, conversation, { model, signal: scope.signal });
  const ran = isWorthTracing(assignment) ? await traceIn(open, assignment, scope) : [];
  const worker = new OwnWorker(assignment, attempts, { usual, stronger, ask }, ran);
  return { worker, attempts, equip: async (box) => box };
}

/** A traced suite needs more memory, and may lose its container. The search then goes by the failure alone. */
async function traceIn(
  open: () => Promise<Workspace>,
  assignment: Assignment,
  scope: RunScope,
): Promise<SuspectLine[]> {
  const box = await open();
  try {
    return await traceCheck(box, assignment);
  } catch (error) {
    if (scope.signal.aborted || !(error instanceof SandboxLost)) throw error;
    return [];
  } finally {
    await box.close();
  }
}

/** The lead's model, if the user has one. */
async function strongerThan(usual: string, scope: RunScope): Promise<string | undefined> {
  if (scope.settings.maxEscalations === 0) return undefined;
  const lead = await usableModel(scope, scope.settings.models.lead).catch((error: unknown) => {
    if (error instanceof PortholeError) return undefined;
    throw error;
  });
  return lead === usual ? undefined : lead;
}

/** None of the project's files has any bearing on it. */
async function installOf(name: AgentName): Promise<Part> {
  const { language, install } = AGENTS[name];
  const kind =
    language === "python"
      ? (await import("../../workspace/install/kinds/python.js")).python
      : (await import("../../workspace/install/kinds/node.js")).node;
  return { kind: { ...kind, decidedBy: /(?!)/ }, manager: name, because: `--agent ${name} needs it`, install };
}
