import { rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { type Emit, isTraced, type RunEvent } from "../contract/events.js";
import { sha256 } from "../contract/protocol.js";
import type { RunResult, TaskResult } from "../contract/result.js";
import type { Slicing } from "../contract/slice.js";
import { AttemptFolder } from "./attempt-folder.js";
import { Folder, pretty } from "./folder.js";
import { lock } from "./lock.js";
import { noteOn } from "./note.js";
import {
  Damage,
  entriesIn,
  MANIFEST_FILE,
  RESULT_FILE,
  readManifest,
  readSlicing,
  readStored,
  readTrace,
  SLICES_FILE,
} from "./read.js";
import { createRunDirectory } from "./store.js";
import { eventsOf, TRACE_FILE, traceLine } from "./trace.js";

/** One run's directory, while the run is writing it. docs/runs.md has the layout. */
export class RunRecord {
  readonly usage = { calls: 0, prompt_tokens: 0, output_tokens: 0 };
  /** The hashes of run.json and slices.json. */
  files: Record<string, string> = {};
  readonly close: () => void;
  readonly #folder: Folder;
  readonly #accepted = new Map<string, TaskResult>();
  readonly #childIds = new Set<string>();
  #digest: string | null = null;

  private constructor(
    readonly id: string,
    readonly directory: string,
    readonly resumed: boolean,
  ) {
    this.#folder = new Folder(directory);
    this.close = lock(directory);
  }

  static create(runsDir: string, about: { job: unknown; options: unknown }, slicing: Slicing): RunRecord {
    const { id, directory } = createRunDirectory(runsDir);
    try {
      const record = new RunRecord(id, directory, false);
      const manifest = { format: 1, run_id: id, started: new Date().toISOString(), ...about };
      // The manifest comes last: a directory that has one can be resumed.
      const slices = record.#folder.writeLargeJson(SLICES_FILE, slicing);
      record.files = { ...slices, ...record.#folder.replace(MANIFEST_FILE, pretty(manifest)) };
      return record;
    } catch (error) {
      rmSync(directory, { recursive: true, force: true });
      throw error;
    }
  }

  /** Goes on where the trace ends. The slices are those of the first time, so the inputs need not be there. */
  static reopen(directory: string): { record: RunRecord; slicing: Slicing } {
    const record = new RunRecord(readManifest(directory).run_id, directory, true);
    try {
      const trace = readTrace(directory);
      if (trace.breaks[0]) throw new Damage(directory, TRACE_FILE, trace.breaks[0]);
      const planted = entriesIn(directory).find(({ isFile }) => !isFile);
      if (planted) throw new Damage(directory, planted.name, "is not a regular file");
      const [first] = eventsOf(trace, "run-started");
      for (const name of [SLICES_FILE, MANIFEST_FILE]) {
        record.files[name] = sha256(readStored(directory, name));
        if (first && first.files[name] !== record.files[name]) throw new Damage(directory, name, "was changed");
      }
      const slicing = readSlicing(directory);
      if (trace.torn) truncateSync(join(directory, TRACE_FILE), trace.bytes);
      record.#digest = trace.digest;
      for (const event of trace.events) {
        record.#count(event);
        if (event.type === "task-ended" && event.task.accepted) record.#accepted.set(event.task.task_id, event.task);
      }
      return { record, slicing };
    } catch (error) {
      record.close();
      throw error;
    }
  }

  trace(event: RunEvent): void {
    if (!isTraced(event)) return;
    const line = traceLine(event, this.#digest);
    this.#folder.append(TRACE_FILE, `${line}\n`);
    this.#digest = sha256(line);
    this.#count(event);
  }

  /** The result that this task had before the run was resumed, if it was accepted. */
  accepted(taskId: string): TaskResult | undefined {
    return this.#accepted.get(taskId);
  }

  /** The first of `prefix`-1, `prefix`-2 and so on that no task has had. */
  newTaskId(prefix: string): string {
    const id = this.#firstFree(`${prefix}-`);
    this.#childIds.add(id);
    return id;
  }

  openAttempt(taskId: string): AttemptFolder {
    return new AttemptFolder(this.#firstFree(`${taskId}/`), this.#folder);
  }

  writeNote(task: TaskResult): Record<string, string> {
    return this.#folder.write({ [`workers/${task.task_id}/note.md`]: noteOn(task) });
  }

  /** The last line of the trace holds the result's hash, and the result holds that line's. */
  finish(result: Omit<RunResult, "digest">, emit: Emit): RunResult {
    emit({ type: "run-ended", status: result.status, result_sha256: sha256(JSON.stringify(result)) });
    const sealed = { ...result, digest: String(this.#digest) };
    this.#folder.replace(RESULT_FILE, pretty(sealed));
    return sealed;
  }

  #firstFree(prefix: string): string {
    let number = 1;
    while (this.#childIds.has(prefix + number) || this.#folder.has(`workers/${prefix}${number}`)) number++;
    return prefix + number;
  }

  #count(event: RunEvent): void {
    if (event.type !== "model-call") return;
    this.usage.calls++;
    this.usage.prompt_tokens += event.prompt_tokens;
    this.usage.output_tokens += event.output_tokens;
  }
}
