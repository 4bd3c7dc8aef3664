import type { Writable } from "node:stream";
import type { RunEvent } from "../contract/events.js";
import { printable } from "../contract/text.js";
import type { Style } from "./style.js";

/** Tells how a run is going in whole lines, which can stand between a command's own. None is said twice in a row. */
export class Remarks {
  directory = "";
  #last = "";

  constructor(
    private readonly output: Writable,
    private readonly style: Style,
  ) {}

  readonly show = (event: RunEvent): void => {
    if (event.type === "run-started") this.directory = event.directory;
    if (event.type !== "progress" && event.type !== "warning") return;
    if (event.message === this.#last) return;
    this.#last = event.message;
    const look = event.type === "warning" ? "yellow" : "dim";
    this.output.write(`${this.style("dim", "porthole:")} ${this.style(look, printable(event.message))}\n`);
  };
}
