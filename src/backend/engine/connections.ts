import type { Socket } from "node:net";
import type { Duplex } from "node:stream";

/** Every connection to one engine, with those that have left the HTTP agent to become a container's stdio. */
export class Connections {
  readonly #open = new Set<Duplex & { bytesRead?: number }>();
  #bytesOfClosed = 0;
  #isCut = false;

  constructor(private readonly dial: () => Duplex) {}

  open(): Duplex {
    if (this.#isCut) throw new Error("the engine has been given up");
    const connection: Duplex & { bytesRead?: number } = this.dial();
    this.#open.add(connection);
    return connection.once("close", () => {
      this.#open.delete(connection);
      this.#bytesOfClosed += connection.bytesRead ?? 0;
    });
  }

  /** All that the engine has sent, over the kinds of connection that keep count. */
  get bytesRead(): number {
    return [...this.#open].reduce((sum, { bytesRead = 0 }) => sum + bytesRead, this.#bytesOfClosed);
  }

  /** Whether the open ones keep this process alive. */
  hold(isHeld: boolean): void {
    for (const connection of this.#open) (connection as Socket)[isHeld ? "ref" : "unref"]();
  }

  /** Fails every request, ends every stream, and refuses any more. */
  cut(): void {
    this.#isCut = true;
    for (const connection of this.#open) connection.destroy();
  }
}
