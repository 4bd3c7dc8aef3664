import type { Backend, Box, BoxSpec, EmptyBox, StagedFile } from "../../backend/backend.js";
import { Channel } from "../../workspace/channel.js";

/** Starting a container takes every core for a moment. The worker that was just given its task goes first. */
const HEAD_START_MS = 30;

/** A place in line for a container. */
interface Booking {
  /** `admit` sees the container before the window is in it, and throws to refuse it. */
  take(files: readonly StagedFile[], admit: (channel: Channel) => Promise<void>): Promise<Channel>;
  /** Does nothing once the container is taken. */
  cancel(): void;
}

interface Reserve {
  spec: BoxSpec;
  bookings: number;
  ready: Promise<Channel<EmptyBox>>[];
}

/**
 * Keeps containers off the critical path. It starts them ahead for attempts that are waiting their turn, never more
 * than are booked, and removes them in the background. Each is handed out once.
 */
export class Pool {
  readonly #reserves = new Map<string, Reserve>();
  readonly #removals = new Set<Promise<void>>();
  #closing: Promise<void> | undefined;

  constructor(
    readonly backend: Backend,
    private readonly depth: number,
    private readonly signal: AbortSignal,
  ) {}

  book(spec: BoxSpec): Booking {
    const key = JSON.stringify(spec);
    const reserve = this.#reserves.get(key) ?? { spec, bookings: 0, ready: [] };
    this.#reserves.set(key, reserve);
    reserve.bookings++;
    this.#refill(reserve);
    let open = true;
    const cancel = () => {
      if (open) reserve.bookings--;
      open = false;
    };
    return {
      cancel,
      take: async (files, admit) => {
        const ahead = reserve.ready.shift();
        cancel();
        await this.#catchUp();
        try {
          return await this.#handOver(ahead, spec, files, admit);
        } finally {
          setTimeout(() => this.#refill(reserve), HEAD_START_MS).unref();
        }
      },
    };
  }

  discard(channel: Channel): void {
    const removal = channel.destroy().finally(() => this.#removals.delete(removal));
    this.#removals.add(removal);
  }

  close(): Promise<void> {
    this.#closing ??= this.backend.close();
    return this.#closing;
  }

  /** Removals that fall behind would otherwise pile up without limit. */
  async #catchUp(): Promise<void> {
    while (this.#removals.size > 2 * this.depth) await Promise.race(this.#removals);
  }

  async #handOver(
    ahead: Promise<Channel<EmptyBox>> | undefined,
    spec: BoxSpec,
    files: readonly StagedFile[],
    admit: (channel: Channel) => Promise<void>,
  ): Promise<Channel> {
    const waiting = await (ahead ?? this.#startAhead(spec));
    const channel = waiting ?? (await this.#greet(this.backend.start(spec, files)));
    try {
      await admit(channel);
      await waiting?.box.fill(files);
      return channel;
    } catch (error) {
      this.discard(channel);
      throw error;
    }
  }

  #refill(reserve: Reserve): void {
    while (!this.#closing && !this.signal.aborted && reserve.ready.length < Math.min(reserve.bookings, this.depth)) {
      const channel = this.#startAhead(reserve.spec);
      if (!channel) return;
      // A failed start is reported to the attempt that takes it.
      channel.catch(() => {});
      reserve.ready.push(channel);
    }
  }

  #startAhead(spec: BoxSpec): Promise<Channel<EmptyBox>> | undefined {
    return this.backend.startAhead && this.#greet(this.backend.startAhead(spec));
  }

  async #greet<Kind extends Box>(starting: Promise<Kind>): Promise<Channel<Kind>> {
    return Channel.open(await starting, this.signal);
  }
}
