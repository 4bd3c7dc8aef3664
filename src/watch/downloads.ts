// Follows downloaded bytes through files and pipes. Reads and writes are not traced, so this goes by who opened what.
import { PACKAGE_MANAGER, type Program } from "./programs.js";

const MAX_PLACES = 20_000;
const MAX_STAGES = 8;

/** What these write is what they read. */
const COPIER = /^(cp|install|cat|tee|tar|unzip|gzip|gunzip|zcat|xz|bzip2|base64|xxd|openssl)$/;

/** One program's part in a download. It may still change after the program has opened its output. */
export interface Stage {
  program: Program;
  network?: "tried" | "connected";
  /** The file or pipe that it reads from. */
  input?: string;
}

export class Downloads {
  readonly #writers = new Map<string, Stage>();

  written(place: string, by: Stage): void {
    this.#writers.delete(place);
    if (PACKAGE_MANAGER.test(by.program.name)) return;
    this.#writers.set(place, by);
    if (this.#writers.size > MAX_PLACES) this.#writers.delete(this.#writers.keys().next().value ?? "");
  }

  moved(from: string, to: string): void {
    const writer = this.#writers.get(from);
    if (writer) this.written(to, writer);
  }

  read(path: string, by: Stage): void {
    if (COPIER.test(by.program.name) && this.holdsDownload(path)) by.input = path;
  }

  /** A pipe counts even if the download failed: nothing else could have come through it. */
  holdsDownload(place: string | undefined, stages = MAX_STAGES): boolean {
    const writer = place === undefined ? undefined : this.#writers.get(place);
    if (!writer || stages === 0) return false;
    if (writer.network === "connected" || (writer.network && place?.startsWith("pipe:"))) return true;
    return COPIER.test(writer.program.name) && this.holdsDownload(writer.input, stages - 1);
  }
}
