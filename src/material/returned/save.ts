// `--out`: writes what a command added or changed into a folder.
import {
  type BigIntStats,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { resolve, sep } from "node:path";
import { PortholeError, systemCode } from "../../contract/errors.js";
import { fsPath, pathText } from "../../contract/tree-stream.js";
import { draftName } from "../../host/draft.js";
import { makeFolders, whyUnwritable } from "../../host/folders.js";
import { Pace } from "../../host/pace.js";
import { isUnder, realPlace } from "../../host/paths.js";
import { unsafeLinks } from "./links.js";
import { parentOf } from "./names.js";
import { byPath, type Entry, type Leaf, type Refusal, type Returned, requireBytes } from "./returned.js";

/** What a file system answers when it is the name that it cannot take. */
const NAME_ERRORS = new Set(["ENAMETOOLONG", "EILSEQ", "EINVAL"]);

export interface Saved {
  /** The files and links that were written. */
  saved: number;
  /** What could not be written there, besides `Returned.refused`. */
  refused: Refusal[];
}

/** Refuses a folder whose files could replace, or mix with, those of the `inputs`. Call it before the run. */
export function checkOutFolder(folder: string, inputs: readonly string[]): void {
  const target = realPlace(resolve(folder));
  if (existsSync(target) && !statSync(target).isDirectory()) {
    throw new PortholeError(
      "usage",
      `--out ${folder} is not a folder.`,
      "Name a folder, or a path that is still free.",
    );
  }
  for (const input of inputs.map((path) => realPlace(resolve(path)))) {
    if (!isUnder(target, input) && !isUnder(input, target)) continue;
    const isFresh = !existsSync(target) || readdirSync(target).length === 0;
    if (isFresh && target !== input && isUnder(target, input) && !target.split(sep).includes(".git")) continue;
    const relation = target === input ? "is" : isUnder(target, input) ? "lies in" : "holds";
    throw new PortholeError(
      "usage",
      `--out ${folder} ${relation} the input folder ${input}, whose files porthole never changes.`,
      `Name a new or empty folder, or one beside the input. To change the input itself, use --patch and git apply.`,
    );
  }
}

/**
 * Nothing is deleted, and nothing is written through a link. A file or link of the same path is replaced in one step,
 * so each is whole or as it was, however this ends.
 */
export async function saveFiles(returned: Returned, folder: string): Promise<Saved> {
  requireBytes(returned);
  const fresh = [...returned.after.values()].filter((entry) => entry !== returned.before.get(entry.path)).sort(byPath);
  const links = fresh.filter((entry) => entry.kind === "link");
  const out = new OutFolder(resolve(folder));
  try {
    makeFolders(resolve(folder));
    const pace = new Pace();
    for (const entry of fresh) {
      if (pace.due) await pace.pause();
      if (entry.kind !== "link") out.put(entry);
    }
    // Only the links that will be made may vouch for others, so those with no place are taken out first.
    const placed = new Map<string, string>();
    for (const link of links) if (out.clear(link)) placed.set(link.path, link.target);
    const unsafe = unsafeLinks(placed, (path) => out.readLink(path));
    for (const [path, reason] of unsafe) out.refused.push({ path, reason });
    for (const link of links) if (placed.has(link.path) && !unsafe.has(link.path)) out.write(link);
  } catch (cause) {
    const message = `The files could not ${out.saved > 0 ? "all " : ""}be saved in ${folder}: ${whyUnwritable(cause)}.`;
    throw new PortholeError("storage", message, "Give --out a folder that you can write to, with room.", { cause });
  }
  return { saved: out.saved, refused: out.refused.sort(byPath) };
}

class OutFolder {
  readonly refused: Refusal[] = [];
  saved = 0;
  readonly #draftName = draftName();
  readonly #realFolders = new Set([""]);
  readonly #writtenInodes = new Set<bigint>();

  constructor(readonly root: string) {}

  put(entry: Entry): void {
    if (entry.kind === "folder") this.#attempt(entry.path, () => this.#makeFolder(entry.path));
    else if (this.clear(entry)) this.write(entry);
  }

  /** Makes the folders above a file or link, and says whether its own place can be taken. */
  clear({ path }: Leaf): boolean {
    return this.#attempt(path, () => {
      const fault = this.#makeFolder(parentOf(path));
      if (fault) return fault;
      return this.#stats(path)?.isDirectory() ? "a folder of that name is there already" : undefined;
    });
  }

  write(entry: Leaf): void {
    const { path } = entry;
    this.#attempt(path, () => {
      const place = this.#place(path);
      const old = this.#stats(path);
      if (old && this.#writtenInodes.has(old.ino)) return "this disk takes its name for another file's";
      const draft = this.#place(`${parentOf(path)}/${this.#draftName}`);
      try {
        if (entry.kind === "link") symlinkSync(fsPath(entry.target), draft);
        else copyFileSync(entry.source, draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
        renameSync(draft, place);
      } catch (error) {
        rmSync(draft, { force: true });
        throw error;
      }
      this.#writtenInodes.add(lstatSync(place, { bigint: true }).ino);
      this.saved++;
      return undefined;
    });
  }

  readLink(path: string): string | undefined {
    try {
      return pathText(readlinkSync(this.#place(path), "buffer"));
    } catch {
      return undefined;
    }
  }

  #makeFolder(path: string): string | undefined {
    if (this.#realFolders.has(path)) return undefined;
    const fault = this.#makeFolder(parentOf(path));
    if (fault) return fault;
    const stats = this.#stats(path);
    if (stats?.isSymbolicLink()) return "the path leads through a link that is there already";
    if (stats && !stats.isDirectory()) return "a file is there already, where the path needs a folder";
    if (!stats) mkdirSync(this.#place(path));
    this.#realFolders.add(path);
    return undefined;
  }

  /** Runs a step that may give a reason to refuse `path`, and says whether it went through. */
  #attempt(path: string, step: () => string | undefined): boolean {
    let reason: string | undefined;
    try {
      reason = step();
    } catch (error) {
      if (!NAME_ERRORS.has(systemCode(error) ?? "")) throw error;
      reason = "this disk cannot hold a file of that name";
    }
    if (reason) this.refused.push({ path, reason });
    return !reason;
  }

  #stats(path: string): BigIntStats | undefined {
    return lstatSync(this.#place(path), { bigint: true, throwIfNoEntry: false });
  }

  #place(path: string): string | Buffer {
    return fsPath(`${this.root}/${path}`);
  }
}
