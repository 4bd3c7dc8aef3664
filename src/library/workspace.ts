// `openWorkspace`: a sealed copy of a folder, in which a program runs commands for as long as it likes.
import { Readable } from "node:stream";
import * as z from "zod";
import { type ExecOptions, execJob } from "../apps/exec/index.js";
import { PortholeError } from "../contract/errors.js";
import type { RunResult } from "../contract/result.js";
import { plural } from "../contract/text.js";
import type { Change } from "../contract/tree.js";
import type { WorkspaceRun } from "../lead/workspace-run.js";
import type { CommandOptions } from "../workspace/command.js";
import type { CommandResult } from "../workspace/sandbox.js";
import type { Workspace } from "../workspace/workspace.js";
import { type RunOptions, startWorkspaceRun } from "./run.js";

const IDLE_SECONDS = 1800;
const MAX_SECONDS = 7 * 86_400;

export interface WorkspaceOptions extends Omit<ExecOptions, "command"> {
  /** For each command that names no time of its own. */
  timeoutSeconds?: number;
  /** The workspace ends when no call has been under way for this long. The default is 30 minutes. */
  idleSeconds?: number;
}

const word = z.string().regex(/^[^\0]*$/, "It cannot hold a NUL");
const seconds = z.number().positive().max(MAX_SECONDS).optional();

const ARGUMENTS = {
  idleSeconds: seconds,
  path: word.min(1),
  content: z.union([z.string(), z.instanceof(Uint8Array)], "Give a string or bytes"),
  command: z.array(word, 'Give the program and its arguments as a list, such as ["sh", "-c", "npm test"]').min(1),
  options: z.strictObject({
    cwd: word.optional(),
    env: z.record(z.string().regex(/^[^=\0]+$/), word).optional(),
    stdin: z.union([z.string(), z.instanceof(Uint8Array), z.instanceof(Readable)]).optional(),
    timeoutSeconds: seconds,
    signal: z.instanceof(AbortSignal).optional(),
    onOutput: z.function().optional(),
  }),
};

/** Starts a container on a copy of `path`. Close it when you are done; it also goes when this process does. */
export async function openWorkspace(
  { idleSeconds = IDLE_SECONDS, ...described }: WorkspaceOptions = {},
  options: Omit<RunOptions, "stdin"> = {},
): Promise<OpenWorkspace> {
  check({ idleSeconds });
  const run = await startWorkspaceRun("workspace", execJob({ ...described, command: ["true"] }), options);
  try {
    const { out, patch } = options;
    return new OpenWorkspace(run, await run.open("workspace", { out, patch }), idleSeconds);
  } catch (error) {
    await run.finish().catch(() => {});
    throw error;
  }
}

/** Files and background processes last from one command to the next. Calls may be made side by side. */
export class OpenWorkspace {
  /** Those that a process closes when it has nothing else left to do. */
  static readonly #all = new Set<OpenWorkspace>();
  static readonly #closeAll = () => {
    for (const forgotten of OpenWorkspace.#all) forgotten.close().catch(() => {});
  };

  readonly #run: WorkspaceRun;
  readonly #box: Workspace;
  readonly #idleSeconds: number;
  readonly #calls = new Map<Promise<unknown>, AbortController>();
  #idleTimer: NodeJS.Timeout | undefined;
  #closing: Promise<RunResult> | undefined;
  #endedBecause = "it was closed";

  constructor(run: WorkspaceRun, box: Workspace, idleSeconds: number) {
    [this.#run, this.#box, this.#idleSeconds] = [run, box, idleSeconds];
    if (OpenWorkspace.#all.size === 0) process.on("beforeExit", OpenWorkspace.#closeAll);
    OpenWorkspace.#all.add(this);
    box.channel.keepAliveFor(() => idleSeconds * 1000);
    box.over.addEventListener("abort", () => this.#end(box.channel.fault?.reason ?? "its container was lost"));
    this.#rest();
  }

  /** For `porthole runs show` and `verify`. */
  get runId(): string {
    return this.#run.context.record.id;
  }

  /** A command that fails, or is stopped, gives a result. This throws only if the workspace itself has ended. */
  async exec(command: string[], options: CommandOptions = {}): Promise<CommandResult> {
    check({ command, options });
    const { stdout, stderr } = this.#run.context.caller;
    const stop = new AbortController();
    const abort = () => stop.abort();
    options.signal?.addEventListener("abort", abort);
    if (options.signal?.aborted) abort();
    const run = () => this.#box.exec(command, { ...options, signal: stop.signal, pipeTo: { stdout, stderr } });
    return this.#call(run, stop).finally(() => options.signal?.removeEventListener("abort", abort));
  }

  /** A file of the workspace, by its path from the top. /tmp and the home folder can be read too. */
  async read(path: string): Promise<Buffer> {
    check({ path });
    return this.#call(() => this.#box.read(path));
  }

  /** Replaces a file whole, or makes it and its folders. */
  async write(path: string, content: string | Uint8Array): Promise<void> {
    check({ path, content });
    return this.#call(() => this.#box.write(path, content));
  }

  /** What differs from the folder as it was when the workspace was opened. */
  changes(): Promise<Change[]> {
    return this.#call(() => this.#box.changes());
  }

  /** Those changes, as `git apply` takes them. */
  patch(): Promise<Buffer> {
    return this.#call(() => this.#box.patch());
  }

  /** Aborts the commands that still run, removes the container, and gives the run's result. It is idempotent. */
  close(): Promise<RunResult> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }

  async #call<T>(begin: () => Promise<T>, stop = new AbortController()): Promise<T> {
    if (this.#closing)
      throw new PortholeError("usage", `The workspace has ended: ${this.#endedBecause}.`, "Open another.");
    this.#wake();
    const call = begin();
    this.#calls.set(call, stop);
    try {
      return await call;
    } finally {
      this.#calls.delete(call);
      if (this.#calls.size === 0 && !this.#closing) this.#rest();
    }
  }

  /** An idle workspace keeps no process alive. */
  #rest(): void {
    const why = `it was idle for ${this.#idleSeconds} s, which \`idleSeconds\` raises`;
    this.#idleTimer = setTimeout(() => this.#end(why), this.#idleSeconds * 1000).unref();
    void this.#run.context.hold(false);
  }

  #wake(): void {
    clearTimeout(this.#idleTimer);
    void this.#run.context.hold(true);
  }

  #end(why: string): void {
    if (this.#closing) return;
    this.#endedBecause = why;
    // Whoever calls `close` later gets the error.
    this.close().catch(() => {});
  }

  async #close(): Promise<RunResult> {
    this.#wake();
    OpenWorkspace.#all.delete(this);
    if (OpenWorkspace.#all.size === 0) process.off("beforeExit", OpenWorkspace.#closeAll);
    for (const stop of this.#calls.values()) stop.abort();
    await Promise.allSettled(this.#calls.keys());
    const ran = `${plural(this.#box.commands, "command")} ran.`;
    return this.#run.finish((result) => ({
      ...result,
      summary: result.findings.length > 0 || result.status !== "complete" ? `${ran} ${result.summary}` : ran,
    }));
  }
}

function check(given: { [Name in keyof typeof ARGUMENTS]?: unknown }): void {
  for (const [name, value] of Object.entries(given)) {
    const [issue] = ARGUMENTS[name as keyof typeof ARGUMENTS].safeParse(value).error?.issues ?? [];
    if (!issue) continue;
    const message = `\`${[name, ...issue.path].join(".")}\` is not valid: ${issue.message}.`;
    throw new PortholeError("usage", message, "Correct it. docs/workspaces.md describes each argument.");
  }
}
