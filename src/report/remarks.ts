import type { Writable } from "node:stream";
import type { RunEvent } from "../contract/events.js";
import { printable } from "../contract/text.js";
import type { Style } from "./style.js";

/** Tells how a run is going in whole lines, which can stand between a command's own. */
export class Remarks {
  directory = "";

  constructor(
    private readonly output: Writable,
    private readonly style: Style,
  ) {}

  readonly show = (event: RunEvent): void => {
    if (event.type === "run-started") this.directory = event.directory;
    if (event.type !== "progress" && event.type !== "warning") return;
    const look = event.type === "warning" ? "yellow" : "dim";
    this.output.write(`${this.style("dim", "porthole:")} ${this.style(look, printable(event.message))}\n`);
  };
}
