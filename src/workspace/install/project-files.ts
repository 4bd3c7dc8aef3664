// A project's files, as the table of kinds reads them. They are untrusted: they are parsed here, and nothing of them is run.
import { posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import type * as z from "zod";
import { messageOf, PortholeError } from "../../contract/errors.js";
import { printable } from "../../contract/text.js";
import type { ListedEntry, Tree } from "../../contract/tree.js";
import { decode } from "../../material/decode.js";
import { readWhole } from "../../material/snapshot.js";

const MAX_FILE_MB = 64;
const MAX_LINKS = 8;

/** What is in these folders is another project's, or was made by a tool. */
const NOT_OWN = /(^|\/)(\.git|node_modules|site-packages|\.venv|\.tox|\.nox|__pycache__)\//;

export class ProjectFiles {
  /** The project's own files and links. */
  readonly paths: readonly string[];
  readonly #entries: Map<string, ListedEntry>;

  constructor({ entries }: Pick<Tree, "entries">) {
    this.#entries = new Map(entries.map((entry) => [entry.path, entry]));
    this.paths = entries.filter(({ kind, path }) => kind !== "folder" && !NOT_OWN.test(path)).map(({ path }) => path);
  }

  has(path: string): boolean {
    return this.#entries.has(path);
  }

  /** Those of these paths, as a file in `folder` writes them, that are in the project. */
  existing(paths: readonly string[], folder = "."): string[] {
    return paths.map((path) => posix.join(folder, path, ".")).filter((path) => this.has(path));
  }

  matching(pattern: RegExp): string[] {
    return this.paths.filter((path) => pattern.test(path));
  }

  /** Empty if there is no such file. A link is followed only within the tree. */
  bytes(path: string): Buffer {
    let entry = this.#entries.get(path);
    for (let hops = 0; entry?.kind === "link" && hops < MAX_LINKS; hops++)
      entry = this.#entries.get(posix.join(posix.dirname(entry.path), entry.target));
    if (entry?.kind !== "file") return Buffer.alloc(0);
    if (entry.bytes > MAX_FILE_MB * 2 ** 20) throw unreadable(path, `it is larger than ${MAX_FILE_MB} MB`);
    return readWhole(entry);
  }

  text(path: string): string {
    return decode(this.bytes(path)).text.replaceAll("\r\n", "\n");
  }

  /** A file that is absent reads as an empty object. */
  json<T>(path: string, schema: z.ZodType<T>): T {
    return this.#parsed(path, schema, (text) => (this.has(path) ? JSON.parse(text) : {}));
  }

  toml<T>(path: string, schema: z.ZodType<T>): T {
    return this.#parsed(path, schema, parseToml);
  }

  #parsed<T>(path: string, schema: z.ZodType<T>, parse: (text: string) => unknown): T {
    const text = this.text(path);
    let value: unknown;
    try {
      value = parse(text);
    } catch (error) {
      throw unreadable(path, messageOf(error).split("\n")[0] ?? "");
    }
    const { data, error } = schema.safeParse(value);
    if (!error) return data;
    throw unreadable(path, error.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`)[0] ?? "");
  }
}

function unreadable(path: string, cause: string): PortholeError {
  return new PortholeError(
    "input",
    printable(`${path} cannot be read: ${cause}.`),
    "Mend that file, or name the steps yourself: porthole exec --allow-host HOST --prepare SCRIPT -- COMMAND",
  );
}
