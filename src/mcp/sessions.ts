// The workspaces that a caller has open.
import { join } from "node:path";
import { PortholeError } from "../contract/errors.js";
import type { RunEvent } from "../contract/events.js";
import type { RunResult } from "../contract/result.js";
import { type OpenWorkspace, openWorkspace, type WorkspaceOptions } from "../library/workspace.js";
import { type Options, settingsFrom } from "../options/settings.js";
import type { Call } from "./action.js";

const MAX_OPEN = 8;
/** One that has ended by itself can still say why, and give its result. */
const MAX_REMEMBERED = 64;

export interface Session {
  id: string;
  box: OpenWorkspace;
  /** Where it is recorded. */
  directory: string;
  /** Those that the caller has not been given yet. */
  warnings: string[];
  /** The files that the caller has read with a secret left out. */
  redacted: Set<string>;
}

export class Sessions {
  readonly #all = new Map<string, Session>();
  /** Those that are opening or open. */
  readonly #live = new Set<Partial<Session>>();

  constructor(private readonly options: Options) {}

  async open(described: WorkspaceOptions, parentRunId: string | undefined, call: Call): Promise<Session> {
    if (this.#live.size >= MAX_OPEN) {
      throw new PortholeError("usage", `${MAX_OPEN} workspaces are open.`, "Close one with workspace_close.");
    }
    const begun = { warnings: [] as string[], redacted: new Set<string>() };
    const onEvent = (event: RunEvent) => {
      if (event.type === "warning") begun.warnings.push(event.message);
      if (event.type === "run-ended") this.#live.delete(begun);
      call.show(event);
    };
    this.#live.add(begun);
    try {
      const box = await openWorkspace(described, { ...this.options, parentRunId, signal: call.signal, onEvent });
      const directory = join(settingsFrom(this.options).runsDir, box.runId);
      const session = Object.assign(begun, { id: box.runId, box, directory });
      this.#all.set(session.id, session);
      const ended = [...this.#all.values()].filter((one) => !this.#live.has(one));
      for (const { id } of ended.slice(0, -MAX_REMEMBERED)) this.#all.delete(id);
      return session;
    } catch (error) {
      this.#live.delete(begun);
      throw error;
    }
  }

  get(id: string): Session {
    const session = this.#all.get(id);
    if (session) return session;
    throw new PortholeError("usage", `There is no workspace ${id}.`, "Give the workspace_id from workspace_open.");
  }

  /** Its place is free afterwards, even if its run could not be brought to an end. */
  close(session: Session): Promise<RunResult> {
    return session.box.close().finally(() => this.#live.delete(session));
  }

  async closeAll(): Promise<void> {
    await Promise.allSettled([...this.#all.values()].map(({ box }) => box.close()));
  }
}
