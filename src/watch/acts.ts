// What a command did, in the terms that rules are written in.
import type { Origin } from "../contract/watch.js";
import type { Program } from "./programs.js";

export interface Actor {
  program: Program;
  /** The nearest script in the workspace among this process and those that started it. */
  script?: string;
  /** The package whose install started it, or else those whose code it loaded last. */
  origins: readonly Origin[];
}

export type Deed =
  | { kind: "start"; parent: Program }
  /** To move a file or to link to it counts as a read, since it can then be read under another name. */
  | { kind: "read" | "move" | "write"; path: string; succeeded: boolean }
  | { kind: "connect"; address: string; isLocal: boolean }
  | { kind: "lookup"; name: string }
  /** `path` is absent for code that came through a pipe. */
  | { kind: "run-download"; path?: string }
  | { kind: "evade"; how: string }
  | { kind: "leak"; decoy: string; where: string }
  | { kind: "gap"; why: string };

/** What the host saw itself has no actor. */
export type Act = Deed & { by?: Actor };
