import type { LeadFrame, LeadReply, WorkerFrame } from "../contract/frames.js";

const FIRST_WORD_MS = 120_000;
const ABANDONED = 75;

/**
 * The line to the lead. The worker is the container's first process, so when it exits, everything in the container dies.
 * It does so when the lead is gone or has let its time run out, which is what leaves no orphans.
 */
export class Link {
  readonly #inbox: LeadFrame[] = [];
  #wake = () => {};
  #timer = setTimeout(abandon, FIRST_WORD_MS);

  constructor() {
    let pending = "";
    process.stdin.setEncoding("utf8").on("end", abandon).on("error", abandon);
    process.stdout.on("error", abandon);
    process.stdin.on("data", (chunk: string) => {
      const lines = (pending + chunk).split("\n");
      pending = lines.pop() ?? "";
      for (const line of lines) this.#receive(JSON.parse(line));
    });
  }

  send(frame: WorkerFrame): void {
    process.stdout.write(`${JSON.stringify(frame)}\n`);
  }

  async next<Type extends LeadFrame["type"]>(type: Type): Promise<Extract<LeadFrame, { type: Type }>> {
    while (this.#inbox.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve));
    const frame = this.#inbox.shift();
    if (frame?.type !== type) throw new Error(`expected "${type}" from the lead, not "${frame?.type}"`);
    return frame as Extract<LeadFrame, { type: Type }>;
  }

  request(frame: Extract<WorkerFrame, { type: "http" | "ask" }>): Promise<LeadReply> {
    this.send(frame);
    return this.next("reply");
  }

  /** Exits once all that was sent has been written. */
  close(code: number): void {
    process.stdout.write("", () => process.exit(code));
  }

  #receive(frame: LeadFrame): void {
    if (frame.type === "live") {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(abandon, frame.ms);
    } else {
      this.#inbox.push(frame);
      this.#wake();
    }
  }
}

function abandon(): never {
  process.exit(ABANDONED);
}
