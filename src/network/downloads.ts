// What a script that prepares a command has downloaded, kept for the next run of the same project.
// It is one opaque file for each: only a worker ever unpacks it, inside its own container.
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, rename, rm, utimes } from "node:fs/promises";
import { join, posix } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { sha256 } from "../contract/protocol.js";
import type { TreeEntry } from "../contract/tree.js";
import { trimFolder } from "../host/folders.js";
import { cacheHome } from "../host/home.js";

const MAX_BYTES = 2 ** 30;
const LIMITS = { entries: 50, bytes: 4 * MAX_BYTES };

/** The files that say what is to be installed, and from where. */
const LOCK_FILE =
  /[.-]lock(b|\.json|\.ya?ml|\.toml)?$|^(npm-shrinkwrap\.json|package\.json|\.(npm|yarn)rc(\.yml)?|go\.sum|pyproject\.toml|setup\.(py|cfg)|(.*requirements|constraints).*\.txt)$/i;

/** Only a run that has all of these in common with another sees its downloads. */
interface Project {
  folder: string;
  manifest: readonly TreeEntry[];
  /** The image, the script, the variables and the allowed hosts. */
  terms: unknown;
}

/** It is only ever an aid: what cannot be read or written is downloaded again. */
export class Downloads {
  readonly #folder: string;
  readonly #file: string;

  constructor(env: NodeJS.ProcessEnv, { folder, manifest, terms }: Project) {
    const locks = manifest.filter(
      ({ path }) => LOCK_FILE.test(posix.basename(path)) && !path.includes("node_modules/"),
    );
    this.#folder = join(cacheHome(env), "downloads");
    this.#file = join(this.#folder, sha256(JSON.stringify([folder, locks, terms])));
  }

  open(): Readable | undefined {
    if (!existsSync(this.#file)) return undefined;
    utimes(this.#file, new Date(), new Date()).catch(() => {});
    return createReadStream(this.#file);
  }

  /** `isWhole` is asked once `from` has ended. */
  async keep(from: Readable, isWhole: () => boolean): Promise<void> {
    const draft = `${this.#file}.${process.pid}`;
    try {
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await pipeline(from, upTo(MAX_BYTES), createWriteStream(draft, { mode: 0o600 }));
      if (isWhole()) await rename(draft, this.#file);
      trimFolder(this.#folder, LIMITS);
    } catch {
      from.destroy();
    } finally {
      await rm(draft, { force: true }).catch(() => {});
    }
  }
}

function upTo(maxBytes: number) {
  return async function* (chunks: AsyncIterable<Buffer>) {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw new Error("it is too large to keep");
      yield chunk;
    }
  };
}
