import { createHash } from "node:crypto";
import { appendFileSync, existsSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PortholeError, systemCode } from "../contract/errors.js";
import { sha256 } from "../contract/protocol.js";
import { makeFolders, whyUnwritable } from "../host/folders.js";
import { jsonPieces } from "./json-pieces.js";

/**
 * Writes under one run's directory, for its owner's eyes only. Writes are synchronous, so that the trace never
 * tells of a file that is not there yet.
 */
export class Folder {
  constructor(readonly path: string) {}

  has(name: string): boolean {
    return existsSync(join(this.path, name));
  }

  /** Gives the hashes of the files, by name. */
  write(files: Record<string, string | Buffer>): Record<string, string> {
    const hashes = Object.entries(files).map(([name, content]) => {
      this.#guarded(name, (path) => {
        makeFolders(dirname(path), 0o700);
        writeFileSync(path, content, { mode: 0o600 });
      });
      return [name, sha256(content)];
    });
    return Object.fromEntries(hashes);
  }

  /** For a value that may hold whole inputs. Gives the file's hash, by its name. */
  writeLargeJson(name: string, value: unknown): Record<string, string> {
    const hash = createHash("sha256");
    this.write({ [name]: "" });
    for (const piece of jsonPieces(value, 2)) {
      this.append(name, piece);
      hash.update(piece);
    }
    return { [name]: hash.digest("hex") };
  }

  /** A reader finds all of the file, or none of it. */
  replace(name: string, content: string): Record<string, string> {
    this.write({ [`${name}.part`]: content });
    this.#guarded(name, (path) => renameSync(`${path}.part`, path));
    return { [name]: sha256(content) };
  }

  append(name: string, content: string): void {
    this.#guarded(name, (path) => appendFileSync(path, content, { mode: 0o600 }));
  }

  #guarded(name: string, action: (path: string) => void): void {
    try {
      action(join(this.path, name));
    } catch (cause) {
      throw storageError(this.path, cause);
    }
  }
}

export function storageError(path: string, cause: unknown): PortholeError {
  const full = ["ENOSPC", "EDQUOT"].includes(systemCode(cause) ?? "");
  return new PortholeError(
    "storage",
    `Cannot write to ${path}: ${whyUnwritable(cause)}.`,
    full
      ? "Free some space. `porthole runs resume` then finishes a run that had begun."
      : "Name a folder that you can write to with --runs-dir.",
    { cause },
  );
}

export function pretty(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
