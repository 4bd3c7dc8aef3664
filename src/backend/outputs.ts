import { Readable } from "node:stream";

/** A container's stdout and stderr, which arrive on one connection. That pauses while either is full: read both. */
export class Outputs {
  readonly #full = new Set<Readable>();
  #hasEnded = false;
  readonly stdout: Readable = this.#output();
  readonly stderr: Readable = this.#output();

  constructor(private readonly connection: { pause(): unknown; resume(): unknown }) {}

  push(name: "stdout" | "stderr", bytes: Buffer): void {
    const stream = this[name];
    if (bytes.length === 0 || this.#hasEnded || stream.destroyed || stream.push(bytes)) return;
    this.#full.add(stream);
    this.connection.pause();
  }

  /** Idempotent. */
  end(): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.stdout.push(null);
    this.stderr.push(null);
  }

  #output(): Readable {
    const release = () => {
      this.#full.delete(stream);
      if (this.#full.size === 0) this.connection.resume();
    };
    const stream: Readable = new Readable({ read: release }).on("close", release);
    return stream;
  }
}
