// Several clients end a request after about a minute, whatever its progress. So a call that takes longer goes on by
// itself, and its request is answered with an id that a later one waits on.
import { randomBytes } from "node:crypto";
import type { ServerContext } from "@modelcontextprotocol/server";
import * as z from "zod";
import { PortholeError } from "../contract/errors.js";
import type { Action } from "./action.js";
import { CallProgress } from "./progress.js";

const MAX_RUNNING = 256;
/** Replies to long calls are kept, so that one which was lost on its way can be asked for again. */
const MAX_KEPT = 256;

type Request = ServerContext["mcpReq"];

interface LongCall {
  id: string;
  reply: Promise<object>;
  stop: AbortController;
  progress: CallProgress;
  soFar(): object;
}

/** What a tool may give: its own reply, or that it is still running. */
export function orRunning(output: z.ZodObject): z.ZodObject {
  const statuses = output.shape.status instanceof z.ZodEnum ? output.shape.status.options.map(String) : [];
  return output.partial().extend({
    status: z.enum(["running", ...statuses]).optional(),
    call_id: z.string().optional().describe("With the status `running`: give it to wait_for_call, to get the reply."),
    progress: z.string().optional(),
  });
}

export class Calls {
  readonly #running = new Map<string, LongCall>();
  readonly #kept = new Map<string, LongCall>();

  constructor(private readonly waitSeconds: number) {}

  /** Cancelling this first request cancels the call, since its caller has no id to do that with. */
  async begin(action: Action, input: unknown, request: Request): Promise<object> {
    if (this.#running.size >= MAX_RUNNING) {
      throw new PortholeError("usage", `${MAX_RUNNING} calls are still running.`, "Wait for one, or cancel one.");
    }
    request.signal.throwIfAborted();
    const [id, stop, progress] = [`call-${randomBytes(4).toString("hex")}`, new AbortController(), new CallProgress()];
    let soFar = (): object => ({});
    const reply = Promise.resolve().then(() =>
      action.perform(input, {
        signal: stop.signal,
        tell: (message) => progress.tell(message),
        show: (event) => progress.show(event),
        meanwhile: (given) => {
          soFar = given;
        },
      }),
    );
    const call = { id, reply, stop, progress, soFar: () => soFar() };
    this.#running.set(id, call);
    void Promise.allSettled([reply]).then(() => this.#running.delete(id));
    const cancel = () => this.#stop(call);
    request.signal.addEventListener("abort", cancel);
    return this.#await(call, request).finally(() => request.signal.removeEventListener("abort", cancel));
  }

  /** Cancelling this request, as a client does when its time is up, leaves the call running. */
  async wait(id: string, request: Request): Promise<object> {
    return this.#await(this.#find(id), request);
  }

  /** Gives what the call then ends with. */
  async cancel(id: string, request: Request): Promise<object> {
    this.#stop(this.#find(id));
    return this.wait(id, request);
  }

  async cancelAll(): Promise<void> {
    const calls = [...this.#running.values()];
    for (const call of calls) this.#stop(call);
    await Promise.allSettled(calls.map(({ reply }) => reply));
  }

  #stop({ id, stop }: LongCall): void {
    if (this.#running.has(id)) stop.abort(new PortholeError("usage", "The call was cancelled.", "Make it again."));
  }

  async #await(call: LongCall, request: Request): Promise<object> {
    const unfollow = call.progress.follow(request);
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), this.waitSeconds * 1000);
    });
    const reply = await Promise.race([call.reply, late]).finally(() => {
      clearTimeout(timer);
      unfollow();
    });
    if (reply) return reply;
    this.#kept.set(call.id, call);
    const [oldest] = this.#kept.keys();
    if (oldest && this.#kept.size > MAX_KEPT) this.#kept.delete(oldest);
    return { status: "running", call_id: call.id, progress: call.progress.message, ...call.soFar() };
  }

  #find(id: string): LongCall {
    const call = this.#running.get(id) ?? this.#kept.get(id);
    if (call) return call;
    throw new PortholeError(
      "usage",
      `There is no call ${id}.`,
      "Give the call_id of a reply whose status is `running`.",
    );
  }
}
