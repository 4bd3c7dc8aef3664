// The files of a review as they are and as they were, read again to say where its findings stand.
import type { Citation, Input } from "../../../contract/slice.js";
import type { TreeRef } from "../../../contract/tree.js";
import type { SiftedRun } from "../../../lead/interpreter.js";
import { decode } from "../../../material/decode.js";
import { listFiles } from "../changes/trees.js";
import { Outline } from "./outline.js";

type Listed = NonNullable<TreeRef["files"]>[number];

export class Versions {
  /** By path in a tree, which for a current file is its name. */
  readonly #files: Map<string, Listed>;
  readonly #changed = new Map<string, Set<number>>();
  /** The current name of each earlier file that is still there. */
  readonly #successors = new Map<string, string>();
  readonly #texts = new Map<string, string>();
  readonly #outlines = new Map<string, Outline>();
  readonly #earlier: string | undefined;
  readonly #root: string;

  constructor({ slices, inputs }: Pick<SiftedRun, "slices" | "inputs">) {
    const trees = [...slices.values()].flatMap(({ tree }) => tree ?? []);
    const listed = trees.flatMap(({ files = [] }) => files);
    this.#earlier = trees[0]?.earlier;
    this.#root = trees[0]?.path ?? inputs[0]?.path ?? "";
    this.#files = new Map([...inputs.map(asListed), ...listed].map((file) => [file.path, file]));
    for (const { path, was = path, changed } of listed) {
      if (changed) this.#changed.set(path, new Set(changed));
      if (this.earlierName(path) === undefined) this.#successors.set(was, path);
    }
  }

  /** A stored run may be shown when its files are gone. Then they have no outline. */
  async load(paths: readonly string[]): Promise<void> {
    const wanted = new Set(paths.flatMap((path) => [path, this.#successors.get(this.earlierName(path) ?? "") ?? path]));
    const files = [...wanted].flatMap((path) => this.#files.get(path) ?? []);
    const { entries } = await listFiles({ path: this.#root, name: ".", files }).catch(() => ({ entries: [] }));
    for (const entry of entries) {
      if (entry.kind === "file") this.#texts.set(entry.path, decode(Buffer.from(entry.source)).text);
    }
  }

  isLoaded(path: string): boolean {
    return this.#texts.has(path);
  }

  outlineOf(path: string): Outline {
    const outline = this.#outlines.get(path) ?? new Outline(path, this.#texts.get(path) ?? "");
    this.#outlines.set(path, outline);
    return outline;
  }

  /** What an earlier version was called, or undefined for any other path. */
  earlierName(path: string): string | undefined {
    return this.#earlier && path.startsWith(`${this.#earlier}/`) ? path.slice(this.#earlier.length + 1) : undefined;
  }

  successorOf(earlierName: string): { file: string; outline: Outline } | undefined {
    const file = this.#successors.get(earlierName);
    return file === undefined ? undefined : { file, outline: this.outlineOf(file) };
  }

  isTouched({ file, line }: Citation): boolean {
    return this.#changed.get(file)?.has(line) ?? true;
  }
}

function asListed({ file, path, member }: Input): Listed {
  return { path: file, executable: false, ...(member ? { object: member } : { source: path }) };
}
