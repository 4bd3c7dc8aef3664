import type { LeadReply, WorkerFrame } from "../../contract/frames.js";
import { isRecord } from "../../contract/json.js";
import { MAX_ANSWER_BYTES } from "../../contract/protocol.js";
import { clip } from "../../contract/text.js";
import type { Lease } from "../../models/endpoint.js";
import type { Answer } from "../../validator/validate.js";
import type { Channel, Fault } from "./channel.js";
import { delegate } from "./delegate.js";
import { grantContext } from "./grant.js";
import { relay } from "./relay.js";
import { charge, refuse, type Session } from "./session.js";

type LastWord = Extract<WorkerFrame, { type: "answer" | "failed" }>;

interface Terms {
  /** The hash of what the host staged. */
  sha256: string;
  /** The endpoint of a worker that calls Ollama itself. */
  lease: Lease | undefined;
  /** The worker has no more use for a model. */
  onLastWord(): void;
}

/** Serves a worker until its container ends. */
export async function converse(session: Session, terms: Terms): Promise<Answer | Fault> {
  const { channel, run } = session;
  const breach = (what: string) => channel.stop({ failure: "protocol", reason: `the worker ${what}` });
  const proof = await channel.next();
  if (proof && (proof.type !== "mounted" || proof.sha256 !== terms.sha256)) {
    channel.stop({ failure: "mount-mismatch", reason: "what the worker sees at /slice is not what was staged for it" });
  }

  let last: LastWord | undefined;
  for (let frame = await channel.next(); frame; frame = await channel.next()) {
    if (last) breach("went on after its result");
    else if (frame.type === "http") channel.send({ type: "reply", ...(await relay(session, frame)) });
    else if (frame.type === "ask") channel.send({ type: "reply", ...(await serveTool(session, frame.action)) });
    else if (frame.type === "called" && terms.lease) charge(session, "worker", terms.lease.endpoint.name, frame.usage);
    else if (frame.type === "used") {
      run.emit({ type: "tool-used", source: "worker", attempt_id: session.id, tool: frame.tool, detail: frame.detail });
    } else if (frame.type === "answer" && frame.attempt_id !== session.id) breach("answered for another attempt");
    else if (frame.type === "answer" || frame.type === "failed") {
      last = frame;
      terms.onLastWord();
    } else breach(`sent "${frame.type}" out of turn`);
  }

  if (channel.fault) return channel.fault;
  if (last?.type !== "answer") return explainEnd(channel, last);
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

/** The engine's word on why a container ended comes before the worker's. */
async function explainEnd(channel: Channel, claim: Extract<LastWord, { type: "failed" }> | undefined): Promise<Fault> {
  const { cause, code } = await channel.box.exit();
  if (cause === "out-of-memory") return { failure: cause, reason: "the container ran out of memory" };
  if (cause === "evicted") return { failure: cause, reason: "the container was evicted or deleted" };
  if (cause === "connection-lost") return { failure: cause, reason: "the connection to the container was lost" };
  const logged = channel.stderr.lastWords();
  const log = logged && `; its log ends: ${logged}`;
  if (claim) return { failure: claim.failure, reason: `the worker says: ${clip(claim.reason, 300)}${log}` };
  return { failure: "crash", reason: `the worker exited with code ${code} and no result${log}` };
}
