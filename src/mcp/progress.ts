import type { ServerContext } from "@modelcontextprotocol/server";
import type { RunEvent } from "../contract/events.js";
import { plural, printable } from "../contract/text.js";

/** A model can think for longer than a client waits in silence. */
const HEARTBEAT_MS = 10_000;

/** How a call is going. The messages hold nothing from an input or a model. */
export class CallProgress {
  message = "Working";
  readonly #followers = new Set<() => void>();
  readonly #tasks = { expected: 0, started: 0, ended: 0 };

  show(event: RunEvent): void {
    const tasks = this.#tasks;
    if (event.type === "run-started") {
      tasks.expected = event.tasks;
      this.tell(`Run ${event.run_id}: ${plural(event.slices, "slice")}`);
    }
    if (event.type === "progress") this.tell(event.message);
    if (event.type === "task-started" && !event.parent_id) tasks.started++;
    if (event.type === "task-ended" && !event.task.parent_id) {
      this.tell(`${++tasks.ended} of ${plural(Math.max(tasks.expected, tasks.started), "task")} done`);
    }
  }

  tell(message: string): void {
    this.message = printable(message);
    for (const notify of this.#followers) notify();
  }

  /** Tells a request that asked for it of each step, until what this gives is called. */
  follow(request: ServerContext["mcpReq"]): () => void {
    const progressToken = request._meta?.progressToken;
    let sent = 0;
    const notify = () => {
      if (progressToken === undefined || request.signal.aborted) return;
      // The number must rise each time, and how many steps there will be is not known.
      const params = { progressToken, progress: ++sent, message: this.message };
      // A caller that has gone ends the call through its signal.
      request.notify({ method: "notifications/progress", params }).catch(() => {});
    };
    const timer = setInterval(notify, HEARTBEAT_MS);
    this.#followers.add(notify);
    return () => {
      clearInterval(timer);
      this.#followers.delete(notify);
    };
  }
}
