import type { RunEvent } from "../contract/events.js";
import type { Attempt } from "../contract/result.js";
import { clip, plural, printable } from "../contract/text.js";
import { describeCause } from "./cause.js";
import { type Style, styleFor } from "./style.js";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MAX_CAUSE_CHARS = 400;
const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

type Output = Pick<NodeJS.WriteStream, "write"> & { isTTY?: boolean; columns?: number };

/** Tells how a run is going: one line that is redrawn on a terminal, and plain lines anywhere else. */
export class Progress {
  directory = "";
  readonly #style: Style;
  readonly #started = Date.now();
  readonly #timer: NodeJS.Timeout | undefined;
  readonly #working = new Set<string>();
  #activity = "Reading the inputs";
  #tasks = { expected: 0, started: 0, ended: 0 };

  constructor(
    private readonly output: Output,
    env: NodeJS.ProcessEnv,
  ) {
    this.#style = styleFor(output, env);
    if (output.isTTY && env.TERM !== "dumb") this.#timer = setInterval(() => this.#draw(), REDRAW_MS).unref();
  }

  show(event: RunEvent): void {
    switch (event.type) {
      case "run-started":
        this.directory = event.directory;
        this.#tasks.expected = event.tasks;
        this.#activity = "Starting";
        this.#keep(`${event.resumed ? "Resuming run" : "Run"} ${event.run_id}: ${plural(event.slices, "slice")}`);
        if (event.likely_cause) this.#keep(clip(describeCause(event.likely_cause), MAX_CAUSE_CHARS));
        break;
      case "progress":
        this.#activity = event.message;
        this.#pass(event.message);
        break;
      case "warning":
        this.#keep(`Warning: ${event.message}`, "yellow");
        break;
      case "violation":
        this.#keep(`${event.attempt_id} was refused: ${event.detail}`, "yellow");
        break;
      case "recovery":
        this.#pass(`${event.task_id}: ${event.action}`);
        break;
      case "task-started":
        if (!event.parent_id) this.#tasks.started++;
        break;
      case "attempt-started":
        this.#working.add(event.task_id);
        this.#activity = "";
        break;
      case "attempt-ended":
        this.#working.delete(event.task_id);
        this.#activity = "";
        if (event.attempt.outcome !== "accepted") this.#keep(describe(event.task_id, event.attempt), "dim");
        else this.#pass(describe(event.task_id, event.attempt));
        break;
      case "task-ended":
        if (!event.task.parent_id) this.#tasks.ended++;
        break;
    }
  }

  end(): void {
    clearInterval(this.#timer);
    if (this.#timer) this.output.write(CLEAR_LINE);
  }

  #keep(line: string, look?: "yellow" | "dim"): void {
    const text = printable(line);
    this.output.write(`${this.#timer ? CLEAR_LINE : ""}${look ? this.#style(look, text) : text}\n`);
  }

  /** What the redrawn line says well enough. */
  #pass(line: string): void {
    if (!this.#timer) this.#keep(line);
  }

  #draw(): void {
    const ms = Date.now() - this.#started;
    const { expected, started, ended } = this.#tasks;
    const working = `${ended} of ${Math.max(expected, started)} done; ${this.#activity || `working on ${[...this.#working].join(", ")}`}`;
    const line = `${SPINNER[Math.floor(ms / REDRAW_MS) % SPINNER.length]} ${Math.floor(ms / 1000)} s  ${this.#working.size > 0 ? working : this.#activity}`;
    this.output.write(CLEAR_LINE + clip(printable(line), (this.output.columns || 80) - 1));
  }
}

function describe(taskId: string, { outcome, model, ms, reason }: Attempt): string {
  const how = [model, ms === 0 ? "from the cache" : `${(ms / 1000).toFixed(1)} s`].filter(Boolean).join(", ");
  return `${taskId}: ${outcome} (${how})${reason ? `: ${reason}` : ""}`;
}
