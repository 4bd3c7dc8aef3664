import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseJson } from "../contract/json.js";
import { trimFolder } from "../host/folders.js";
import { cacheHome } from "../host/home.js";
import { isUnder, realPlace } from "../host/paths.js";
import { jsonPieces } from "./json-pieces.js";

/** Part of every key, so that entries of another layout are never read. */
const FORMAT = 1;

const LIMITS = { entries: 5000, bytes: 64 * 2 ** 20 };

/** Accepted answers, by the hash of what was asked. It is only ever an aid: an entry that cannot be read or written is a miss. */
export class Cache {
  #grown = false;

  private constructor(private readonly folder: string | undefined) {}

  /** A cache that lies among the inputs is not used, since whoever wrote them could have written it. */
  static open(enabled: boolean, env: NodeJS.ProcessEnv, inputs: readonly string[]): Cache {
    const folder = join(cacheHome(env), "results");
    const tainted = inputs.some(
      (input) => isUnder(resolve(folder), input) || isUnder(realPlace(folder), realPlace(input)),
    );
    return new Cache(enabled && !tainted ? folder : undefined);
  }

  key(content: unknown): string {
    if (!this.folder) return "";
    const hash = createHash("sha256");
    for (const piece of jsonPieces([FORMAT, content])) hash.update(piece);
    return hash.digest("hex");
  }

  get(key: string): unknown {
    return this.#attempt((folder) => {
      const json = parseJson(readFileSync(join(folder, key)));
      utimesSync(join(folder, key), new Date(), new Date());
      return "value" in json ? json.value : undefined;
    });
  }

  set(key: string, value: unknown): void {
    this.#attempt((folder) => {
      const draft = join(folder, `${key}.${process.pid}`);
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      this.#grown = true;
      writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
      renameSync(draft, join(folder, key));
    });
  }

  trim(limits = LIMITS): void {
    if (!this.#grown) return;
    this.#attempt((folder) => trimFolder(folder, limits));
  }

  #attempt<T>(use: (folder: string) => T): T | undefined {
    try {
      return this.folder === undefined ? undefined : use(this.folder);
    } catch {
      return undefined;
    }
  }
}
