// The workspace that a worker has for all its tries.
import { buffer } from "node:stream/consumers";
import type { Returned } from "../../material/returned/index.js";
import { bytesOf } from "../../material/tree.js";
import type { Workspace } from "../../workspace/workspace.js";

/** Beyond this many changes, a new workspace is quicker than undoing them. */
const MAX_UNDONE = 200;

/** Its home folder lasts, so an agent is installed once. The project's files are put back before each try. */
export class Workbench {
  #box: Workspace | undefined;
  #changed: Returned | undefined;

  constructor(private readonly open: () => Promise<Workspace>) {}

  async ready(): Promise<Workspace> {
    if (this.#box && !(await this.#undo(this.#box).catch(() => false))) await this.close();
    this.#changed = undefined;
    this.#box ??= await this.open();
    return this.#box;
  }

  /** Their bytes last until the next `ready`. */
  async takeChanges(box: Workspace): Promise<Returned> {
    await box.killAll();
    this.#changed = await box.collect(true);
    return this.#changed;
  }

  async close(): Promise<void> {
    await this.#box?.close();
    this.#box = undefined;
  }

  async #undo(box: Workspace): Promise<boolean> {
    if (!this.#changed || this.#changed.changes.length > MAX_UNDONE) return false;
    const { changes, before } = this.#changed;
    if ((await box.exec(["rm", "-f", "--", ...changes.map(({ path }) => path)])).exit_code !== 0) return false;
    for (const entry of changes.flatMap(({ path }) => before.get(path) ?? [])) {
      if (entry.kind !== "file") return false;
      await box.write(entry.path, await buffer(bytesOf(entry)), entry.mode);
    }
    return true;
  }
}
