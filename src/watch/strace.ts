// Turns strace's lines into whole system calls. The text is hostile, so all that is held here has a bound.
import { clip } from "../contract/text.js";
import { TRACE_START } from "../contract/trace.js";

/** A longer call loses its middle. Its paths come first and its result last. */
const HEAD_CHARS = 64 * 1024;
const TAIL_CHARS = 20 * 1024;
const MAX_THREADS = 20_000;
const MAX_HELD_CHARS = 16 * 1024 ** 2;
const MAX_EARLY_EVENTS = 500;

const UNFINISHED = / <(unfinished|pid changed to \d+) \.\.\.>$/;
const FORKS = new Set(["clone", "clone3", "fork", "vfork"]);

export interface Call {
  type: "call";
  thread: number;
  name: string;
  /** As strace prints them. */
  args: string;
  /** What follows " = ", or "?" if the call never returned. */
  result: string;
}

export type TraceEvent =
  | Call
  /** The worker has started a command, as this thread. */
  | { type: "start"; thread: number }
  | { type: "fork"; thread: number; child: number; flags: string }
  | { type: "exit"; thread: number };

/** Gives a thread's events after the `fork` that made it, although strace often prints them before. */
export class StraceReader {
  #partial = "";
  /** The living threads whose birth was seen, oldest first. */
  readonly #threads = new Set<number>();
  /** The beginnings of calls that have not returned, by thread. */
  readonly #unfinished = new Map<number, string>();
  #heldChars = 0;
  /** Of threads whose birth has not been seen yet. */
  #early: TraceEvent[] = [];
  /** The thread of the command that is running. */
  #command: number | undefined;
  #hasStarted = false;
  #complaint: string | undefined;
  #gap: string | undefined;

  constructor(private readonly emit: (event: TraceEvent) => void) {}

  write(chunk: Buffer): void {
    const lines = (this.#partial + chunk.toString("latin1")).split("\n");
    this.#partial = shortened(lines.pop() ?? "");
    for (const line of lines) this.#read(shortened(line));
  }

  /** Says why the trace is not the whole story, if it is not. */
  end(): string | undefined {
    this.#read(this.#partial);
    this.#endCommand();
    return this.#hasStarted ? this.#gap : "no trace came";
  }

  #read(line: string): void {
    const prefix = /^\[pid +(\d{1,10})\] /.exec(line);
    // With one thread left, strace does not name it. A child that it has not met yet is younger than that one.
    const thread = prefix ? Number(prefix[1]) : (this.#threads.values().next().value ?? 0);
    const text = line.slice(prefix?.[0].length);
    const resumed = /^<\.\.\. \w+ resumed>/.exec(text);
    const whole = resumed ? this.#take(thread) + text.slice(resumed[0].length) : text;

    if (line.startsWith(TRACE_START)) this.#startCommand(Number(line.slice(TRACE_START.length)));
    else if (text.startsWith("+++ ")) this.#readEnding(thread, text);
    else if (!/^\w+\(/.test(whole)) this.#complaint ??= /strace: (.*)/.exec(text)?.[1];
    else if (UNFINISHED.test(whole.slice(-40))) this.#hold(thread, whole.slice(0, whole.lastIndexOf(" <")));
    else this.#deliver(eventOf(thread, whole));
  }

  #readEnding(thread: number, text: string): void {
    // A thread that starts a program takes over the number of its process.
    const starter = Number(/^\+\+\+ superseded by execve in pid (\d+)/.exec(text)?.[1]);
    this.#giveUp(thread);
    if (starter) this.#hold(thread, this.#take(starter));
    else if (thread === this.#command) this.#command = undefined;
    this.#deliver({ type: "exit", thread: starter || thread });
  }

  #deliver(event: TraceEvent): void {
    if (!this.#threads.has(event.thread)) {
      if (this.#early.push(event) > MAX_EARLY_EVENTS) this.#adoptEarly();
      return;
    }
    this.emit(event);
    if (event.type === "exit") this.#threads.delete(event.thread);
    if (event.type === "fork") this.#admit(event.child);
  }

  #admit(thread: number): void {
    if (this.#threads.size >= MAX_THREADS) this.#gap ??= "there are more processes than can be followed";
    else this.#threads.add(thread);
    const own = this.#early.filter((event) => event.thread === thread);
    this.#early = this.#early.filter((event) => event.thread !== thread);
    for (const event of own) this.#deliver(event);
  }

  /** Their parents never returned from the fork, so these go on with no known parent. */
  #adoptEarly(): void {
    for (const thread of new Set(this.#early.map((event) => event.thread))) {
      if (this.#threads.size < MAX_THREADS) this.#admit(thread);
    }
    if (this.#early.length > 0) this.#gap ??= "there are more processes than can be followed";
    this.#early = [];
  }

  #startCommand(thread: number): void {
    this.#endCommand();
    this.#hasStarted = true;
    this.#command = thread;
    this.#threads.add(thread);
    this.emit({ type: "start", thread });
  }

  #endCommand(): void {
    for (const thread of [...this.#unfinished.keys()]) this.#giveUp(thread);
    this.#adoptEarly();
    for (const thread of [...this.#threads]) this.#deliver({ type: "exit", thread });
    if (this.#command === undefined) return;
    this.#gap ??= this.#complaint
      ? `strace said: ${clip(this.#complaint, 200)}`
      : "the trace stops before the command's end";
  }

  #hold(thread: number, beginning: string): void {
    this.#giveUp(thread);
    if (this.#heldChars > MAX_HELD_CHARS || this.#unfinished.size >= MAX_THREADS) {
      this.#gap ??= "there are more unfinished calls than can be followed";
      return;
    }
    // A copy, since a slice of a string keeps the whole chunk in memory.
    this.#unfinished.set(thread, Buffer.from(shortened(beginning), "latin1").toString("latin1"));
    this.#heldChars += this.#unfinished.get(thread)?.length ?? 0;
  }

  #take(thread: number): string {
    const beginning = this.#unfinished.get(thread) ?? "";
    this.#unfinished.delete(thread);
    this.#heldChars -= beginning.length;
    return beginning;
  }

  /** A call that never returned was tried all the same. */
  #giveUp(thread: number): void {
    const beginning = this.#take(thread);
    if (beginning) this.#deliver(eventOf(thread, beginning));
  }
}

function eventOf(thread: number, text: string): TraceEvent {
  const open = text.indexOf("(");
  const equals = text.lastIndexOf(" = ");
  const name = text.slice(0, open);
  const args = text.slice(open + 1, equals < 0 ? undefined : equals);
  const result = equals < 0 ? "?" : text.slice(equals + 3);
  if (FORKS.has(name) && /^[1-9]\d*$/.test(result)) return { type: "fork", thread, child: Number(result), flags: args };
  return { type: "call", thread, name, args, result };
}

function shortened(line: string): string {
  return line.length > HEAD_CHARS + TAIL_CHARS ? line.slice(0, HEAD_CHARS) + line.slice(-TAIL_CHARS) : line;
}
