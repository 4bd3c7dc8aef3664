// Serves a worker that thinks: its model calls, its requests for tools, and its answer.
import type { ModelContract } from "../../contract/contract.js";
import type { LeadReply, ModelFault, WorkerFrame } from "../../contract/frames.js";
import { isRecord } from "../../contract/json.js";
import { MAX_ANSWER_BYTES } from "../../contract/protocol.js";
import type { Fault } from "../../contract/result.js";
import { clip } from "../../contract/text.js";
import { redact } from "../../material/redact.js";
import type { Lease } from "../../models/lease.js";
import type { Answer } from "../../validator/validate.js";
import { Capture } from "../../workspace/capture.js";
import { PATCH_TOO_LARGE, patchOf } from "../../workspace/files-out.js";
import type { Sandbox } from "../../workspace/sandbox.js";
import { setUp } from "../../workspace/set-up.js";
import { observedIn } from "../../workspace/wind-up.js";
import type { RunContext } from "../context.js";
import type { Clock } from "../scheduling/clock.js";
import type { Runner, Task } from "../task.js";
import { promptChars, promptFor } from "./briefing.js";
import { delegate } from "./delegate.js";
import { formatsFor } from "./formats.js";
import { grantContext } from "./grant.js";
import { relay } from "./relay.js";
import { type AttemptState, charge, refuse, type Session } from "./session.js";
import { onTheClock, takeChanges, type WorkOutcome } from "./work.js";

const NO_ROUTE = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH|ETIMEDOUT/;

const SET_UP_LOG_BYTES = 64 * 1024;

type LastWord = Extract<WorkerFrame, { type: "answer" | "failed" }>;

type Ending = Answer | (Fault & Pick<ModelFault, "retry_after_ms">);

export async function workAsModel(
  runner: Runner,
  task: Task<ModelContract>,
  box: Sandbox,
  state: AttemptState,
): Promise<WorkOutcome> {
  const { channel, plan } = box;
  const log = new Capture(0, SET_UP_LOG_BYTES);
  const timeoutSeconds = task.worker.contract.budget.seconds;
  channel.keepAliveFor(() => timeoutSeconds * 1000);
  const failed = await setUp(box, { timeoutSeconds, onOutput: (chunk) => log.add(chunk) });
  if (failed) {
    const reason = redact(`${failed.step} exited with code ${failed.exit_code}. ${log.lastWords()}`).text.trim();
    return { ending: { failure: "prepare-failed", reason }, effects: observedIn(box) };
  }
  const think = (clock: Clock) => serveModel({ ...state, ...runner, task, channel, clock }, plan.network === "host");
  const ending = await onTheClock(box, task, (late) => channel.stop(late), think);

  const { fault, returned } = await takeChanges(box, true);
  const effects = observedIn(box);
  if (!returned) return { ending: fault ?? ending, effects };
  const patch = await patchOf(returned);
  if (patch === undefined) return { ending: { failure: "output-flood", reason: PATCH_TOO_LARGE }, effects };
  return { ending, effects: { ...effects, patch }, returned };
}

/** A worker that `callsItself` is lent an endpoint for as long as it thinks. Any other uses the relay. */
async function serveModel(start: Omit<Session, "formats" | "calls">, callsItself: boolean): Promise<Answer | Fault> {
  const { context, task, channel, clock } = start;
  const { contract } = task.worker;
  const lease = callsItself
    ? await clock.pauseFor((await context.endpoints()).lease(task.model, channel.over))
    : undefined;
  if (lease && "fault" in lease) return channel.fault ?? { failure: lease.fault, reason: lease.reason };
  if (lease) {
    const { endpoint, place } = lease;
    start.served.push(endpoint);
    place.lost.onabort = () =>
      channel.stop({ failure: "endpoint-lost", reason: `${endpoint.name}: ${endpoint.problem}` });
    place.onOvertaken = () => clock.restart();
    void clock.pauseFor(place.turn);
  }

  const { contextTokens } = context.settings;
  const prompt = promptFor(task, contextTokens);
  const formats = formatsFor(contract, task.sliceId, start.windows, prompt.show_files);
  const { steps, answer_tokens, tokens } = contract.budget;
  const limits = { steps, answer_tokens: Math.min(answer_tokens, tokens), context_tokens: contextTokens };
  const work = { route: lease?.route ?? null, model: task.model, tools: contract.tools, prompt, formats };
  void lease?.showProgress(promptChars(prompt, task.slice));
  channel.send(
    contract.impostor ? { type: "impersonate", argv: contract.impostor } : { type: "think", ...work, ...limits },
  );
  try {
    const ending = await converse({ ...start, formats, calls: 0 }, lease);
    return lease ? await crossCheck(context, lease, ending) : ending;
  } finally {
    lease?.release();
  }
}

/** Goes on until the container ends, or until the answer if the container still has a workspace to give back. */
async function converse(session: Session, lease: Lease | undefined): Promise<Ending> {
  const { channel, context, task } = session;
  let last: LastWord | undefined;
  for (let frame = await channel.next(); frame; frame = await channel.next()) {
    if (last) channel.breach("went on after its result");
    else if (frame.type === "http") channel.send({ type: "reply", ...(await relay(session, frame)) });
    else if (frame.type === "ask") channel.send({ type: "reply", ...(await serveTool(session, frame.action)) });
    else if (frame.type === "called" && lease) {
      lease.answered(frame.ignored_schema ?? false);
      charge(session, "worker", lease.endpoint.name, frame.usage);
    } else if (frame.type === "used") {
      const { tool, detail } = frame;
      context.emit({ type: "tool-used", source: "worker", attempt_id: session.id, tool, detail });
    } else if (frame.type === "answer" && frame.attempt_id !== session.id)
      channel.breach("answered for another attempt");
    else if (frame.type === "answer" || frame.type === "failed") {
      last = frame;
      lease?.release();
      if (frame.type === "answer" && task.worker.contract.workspace) break;
      session.permit.release();
    } else channel.breach(`sent "${frame.type}" out of turn`);
  }

  if (last?.type === "failed") return { ...(await channel.explainEnd(last)), retry_after_ms: last.retry_after_ms };
  if (channel.fault || !last) return channel.explainEnd();
  if (Buffer.byteLength(last.text) <= MAX_ANSWER_BYTES) return { text: last.text, cut_off: last.cut_off };
  return { failure: "output-flood", reason: `the result is longer than ${MAX_ANSWER_BYTES} bytes` };
}

function serveTool(session: Session, action: unknown): LeadReply | Promise<LeadReply> {
  const name = isRecord(action) && typeof action.tool === "string" ? action.tool : "";
  const tool = session.task.worker.contract.tools.find((granted) => granted === name);
  if (tool === "context") return grantContext(session, action);
  if (tool === "delegate") return delegate(session, action);
  return refuse(session, `the contract does not grant the tool ${JSON.stringify(clip(name, 50))}`);
}

/** A worker that calls the model itself only says that a call failed. The lead looks for itself. */
async function crossCheck(context: RunContext, lease: Lease, ending: Ending): Promise<Answer | Fault> {
  if (!("failure" in ending)) return ending;
  const endpoints = await context.endpoints();
  const { failure, ...details } = ending;
  if (failure === "timeout") await endpoints.blameForHang(lease);
  if (failure !== "model-error" && failure !== "model-unreachable") return ending;
  const { fault, reason } = await endpoints.blame(lease, { fault: failure, ...details });
  // The host reaches what the container could not, so the host network does not lead to the server here.
  if (NO_ROUTE.test(reason) && !lease.endpoint.problem && context.network === "auto") {
    context.network = "relay";
    context.warn("A worker could not reach the model over the host network, so calls now go through the relay.");
  }
  return { failure: fault, reason };
}
