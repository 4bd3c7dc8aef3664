import type { ServerContext } from "@modelcontextprotocol/server";
import type { RunEvent } from "../contract/events.js";
import { plural, printable } from "../contract/text.js";

/** A model can think for longer than a client waits in silence. */
const HEARTBEAT_MS = 10_000;

/** Tells a caller that asked for it how its run is going. The messages hold nothing from an input or a model. */
export class CallProgress {
  readonly #timer = setInterval(() => this.tell(this.#message), HEARTBEAT_MS);
  #message = "";
  #sent = 0;
  #tasks = { expected: 0, started: 0, ended: 0 };

  constructor(private readonly request: ServerContext["mcpReq"]) {}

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
    this.#message = message;
    const progressToken = this.request._meta?.progressToken;
    if (progressToken === undefined || this.request.signal.aborted) return;
    // The number must rise each time, and how many steps there will be is not known.
    const params = { progressToken, progress: ++this.#sent, message: printable(message) };
    // A caller that has gone ends the run through its signal.
    this.request.notify({ method: "notifications/progress", params }).catch(() => {});
  }

  end(): void {
    clearInterval(this.#timer);
  }
}
