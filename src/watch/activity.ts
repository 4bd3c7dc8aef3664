// The lists of what a command did, whether or not a rule objects.

import { WORKSPACE } from "../contract/protocol.js";
import { clip } from "../contract/text.js";
import type { Traced } from "../contract/watch.js";
import type { Act } from "./acts.js";
import { isIn, PROXY, scratchFolderOf, shown } from "./places.js";

const MAX_ROWS = 500;
const MAX_TEXT_CHARS = 300;

/** What every program reads to start and to find its way. */
const ROUTINE_READ =
  /^\/(usr|lib\w*|s?bin|opt|porthole|slice|sys|dev|proc\/(\d+|self|sys))(\/|$)|^\/(proc\/\w+|home)?$|^\/etc\/(ld\.so|ssl\/|locale|python|gai|host|resolv|nsswitch)/;
const ROUTINE_WRITE = /^\/dev\/(null|tty|pts\/\d+)$|\/__pycache__(\/|$)/;
/** The C library asks this daemon about every user and host. */
const ROUTINE_SOCKET = /\/nscd\/socket$/;

class Tally<Row extends object> {
  readonly #rows = new Map<string, Row & { by: string; times: number }>();
  unlisted = 0;

  add(row: Row, by: string): void {
    const key = JSON.stringify(row);
    const known = this.#rows.get(key);
    if (known) known.times++;
    else if (this.#rows.size < MAX_ROWS) this.#rows.set(key, { ...row, by: clip(by, MAX_TEXT_CHARS), times: 1 });
    else this.unlisted++;
  }

  list(): (Row & { by: string; times: number })[] {
    return [...this.#rows.values()];
  }
}

export class Activity {
  readonly #programs = new Tally<{ command: string }>();
  readonly #files = new Tally<{ path: string; access: "read" | "write"; succeeded: boolean }>();
  readonly #connections = new Tally<{ address: string }>();
  readonly #lookups = new Tally<{ name: string }>();

  add(act: Act): void {
    if (!act.by) return;
    const { name: by, command } = act.by.program;
    if (act.kind === "start") this.#programs.add({ command }, act.parent.name);
    else if (act.kind === "lookup") this.#lookups.add({ name: act.name }, by);
    else if (act.kind === "connect" && !ROUTINE_SOCKET.test(act.address)) {
      const address = act.address === PROXY ? `${PROXY} (porthole's proxy)` : clip(act.address, MAX_TEXT_CHARS);
      this.#connections.add({ address }, by);
    } else if ((act.kind === "read" || act.kind === "write") && !isIn(act.path, WORKSPACE)) {
      const { kind: access, succeeded } = act;
      const scratch = scratchFolderOf(act.path);
      // Programs look for their files in many places where there are none.
      const isRoutine = access === "read" ? !succeeded || ROUTINE_READ.test(act.path) : ROUTINE_WRITE.test(act.path);
      if (isRoutine || (scratch && !succeeded)) return;
      this.#files.add({ path: scratch ? `${scratch}/` : clip(shown(act.path), MAX_TEXT_CHARS), access, succeeded }, by);
    }
  }

  lists(): Omit<Traced, "complete"> {
    const tallies = [this.#programs, this.#files, this.#connections, this.#lookups];
    return {
      programs: this.#programs.list(),
      files: this.#files.list(),
      connections: this.#connections.list(),
      lookups: this.#lookups.list(),
      unlisted: tallies.reduce((sum, { unlisted }) => sum + unlisted, 0),
    };
  }
}
