// Finds what has changed in a workspace, and sends it to the lead. Commands may be running meanwhile, as files.ts says.
import { createHash } from "node:crypto";
import { chmodSync, closeSync, existsSync, lstatSync, readdirSync, readlinkSync, readSync, type Stats } from "node:fs";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type ChangeHeader, MAX_RETURNED_BYTES, type Unsent } from "../contract/changes.js";
import { systemCode } from "../contract/errors.js";
import type { TreeEntry } from "../contract/tree.js";
import { encodeEntries, fsPath, type Outgoing, pathText } from "../contract/tree-stream.js";
import { Pace } from "../host/pace.js";
import { openRegular } from "./files.js";

const CHUNK_BYTES = 256 * 1024;

interface Baseline {
  root: string;
  device: number;
  entries: Map<string, TreeEntry>;
  /** A file that keeps its stamp is untouched. */
  stamps: Map<string, string>;
  /** Entries that an install made, and that the lead's tree lacks. */
  unknown: Set<string>;
  /** Folders of an install's, which are not looked into. */
  overlooked: Set<string>;
}

/** Knows what was in `root`, and finds what has changed since. */
export class ChangeWatch {
  readonly #baseline: Baseline;

  /** `root` holds the tree of `manifest`. */
  constructor(root: string, manifest: readonly TreeEntry[]) {
    const empty = { entries: new Map(), stamps: new Map(), unknown: new Set<string>(), overlooked: new Set<string>() };
    this.#baseline = { root, device: lstatSync(root).dev, ...empty };
    this.add(manifest);
  }

  /** More of the lead's tree has arrived. */
  add(manifest: readonly TreeEntry[]): void {
    const { root, entries, stamps, unknown, overlooked } = this.#baseline;
    for (const entry of manifest) {
      entries.set(entry.path, entry);
      unknown.delete(entry.path);
      overlooked.delete(entry.path);
    }
    for (const [path, stamp] of stampFiles(root, manifest)) stamps.set(path, stamp);
  }

  overlook(paths: readonly string[]): void {
    for (const path of paths) this.#baseline.overlooked.add(path);
  }

  /**
   * From now on, what is there counts as unchanged, and so does anything in those of `whole` that exist.
   * Gives those folders, and the files and links that were new or changed.
   */
  async settle(whole: readonly string[]): Promise<string[]> {
    const { root, entries, unknown } = this.#baseline;
    const folders = whole.filter((path) => existsSync(fsPath(`${root}/${path}`)));
    this.overlook(folders);
    const survey = new Survey(this.#baseline);
    const [found, gone]: [TreeEntry[], string[]] = [[], []];
    try {
      for await (const { header } of survey.headers()) {
        if (header.kind === "deleted") gone.push(header.path);
        else if (header.kind !== "unsent") found.push(await survey.entryFor(header));
      }
    } finally {
      survey.lockAgain();
    }
    for (const path of gone) entries.delete(path);
    for (const entry of found) {
      if (!entries.has(entry.path)) unknown.add(entry.path);
      entries.set(entry.path, entry);
    }
    return [...folders, ...found.flatMap(({ kind, path }) => (kind === "folder" ? [] : path))];
  }

  /** Sends the changes as they are now, and ends `to`. */
  async send(to: Writable, { withBytes }: { withBytes: boolean }): Promise<void> {
    const survey = new Survey(this.#baseline);
    const entries = withBytes ? survey.withBodies() : survey.headers();
    await pipeline(encodeEntries(entries), to).finally(() => survey.lockAgain());
  }
}

/** No program can set `ctime`. A write through a memory map may leave it alone, but making the map moves `atime`. */
function stampOf({ ino, size, mode, ctimeMs, atimeMs }: Stats): string {
  return `${ino} ${size} ${mode} ${ctimeMs} ${atimeMs}`;
}

/** The newest files get no stamp, since a write in the same clock tick would keep it. */
function stampFiles(root: string, manifest: readonly TreeEntry[]): Map<string, string> {
  const files = manifest
    .filter(({ kind }) => kind === "file")
    .flatMap(({ path }) => {
      try {
        return [{ path, stats: lstatSync(fsPath(`${root}/${path}`)) }];
      } catch {
        return [];
      }
    });
  const newestMs = files.reduce((newest, { stats }) => Math.max(newest, stats.ctimeMs), 0);
  return new Map(
    files.filter(({ stats }) => stats.ctimeMs < newestMs).map(({ path, stats }) => [path, stampOf(stats)]),
  );
}

/** One walk through the workspace. */
class Survey {
  readonly #pace = new Pace();
  readonly #unlocked: { place: string | Buffer; mode: number }[] = [];

  constructor(private readonly baseline: Baseline) {}

  async *headers(): AsyncGenerator<{ header: ChangeHeader }> {
    const unseen = new Map(this.baseline.entries);
    const { unknown, overlooked } = this.baseline;
    const listed = new Set([""]);
    const pending = this.#namesIn("", lstatSync(this.baseline.root));
    for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
      if (this.#pace.due) await this.#pace.pause();
      if (overlooked.has(path)) continue;
      let header: ChangeHeader | undefined;
      try {
        const stats = lstatSync(this.#placeOf(path));
        const isUntouched = this.baseline.stamps.get(path) === stampOf(stats);
        header = isUntouched ? undefined : await this.#compare(path, stats, unseen.get(path));
        if (stats.isDirectory()) {
          for (const name of this.#namesIn(path, stats)) pending.push(`${path}/${name}`);
          listed.add(path);
        }
      } catch (error) {
        if (systemCode(error) === "ENOENT") continue;
        header = unsent(path, "unreadable").header;
      }
      unseen.delete(path);
      if (header) yield { header };
    }
    for (const path of unseen.keys()) {
      if (unknown.has(path)) continue;
      if (listed.has(path.slice(0, Math.max(0, path.lastIndexOf("/"))))) yield { header: { path, kind: "deleted" } };
    }
  }

  async *withBodies(): AsyncGenerator<Outgoing> {
    let leftBytes = MAX_RETURNED_BYTES;
    for await (const { header } of this.headers()) {
      if (header.kind !== "file") {
        yield { header };
        continue;
      }
      let file: OpenFile;
      try {
        file = this.#open(header.path);
      } catch (error) {
        yield unsent(header.path, systemCode(error) === "ENOENT" ? "changing" : "unreadable");
        continue;
      }
      try {
        if (file.bytes > leftBytes) yield unsent(header.path, "too-large");
        else {
          leftBytes -= file.bytes;
          yield { header, body: { length: file.bytes, chunks: file.chunks() } };
          if (file.hasShrunk) yield unsent(header.path, "changing");
        }
      } finally {
        file.close();
      }
    }
  }

  async entryFor(header: Exclude<ChangeHeader, { kind: "unsent" }>): Promise<TreeEntry> {
    const { path } = header;
    if (header.kind === "link") return header;
    const { mode, size } = lstatSync(this.#placeOf(path));
    if (header.kind !== "file") return { path, kind: "folder", mode };
    return { path, kind: "file", mode, bytes: size, sha256: await this.#hashOf(path) };
  }

  /** Innermost first, while the way to it is still open. */
  lockAgain(): void {
    for (const { place, mode } of this.#unlocked.reverse()) {
      try {
        chmodSync(place, mode);
      } catch {
        // It has gone.
      }
    }
  }

  async #compare(path: string, stats: Stats, before: TreeEntry | undefined): Promise<ChangeHeader | undefined> {
    // The lead takes a file only in a folder that it knows.
    const isKnown = before?.kind === "folder" && !this.baseline.unknown.has(path);
    if (stats.isDirectory()) return isKnown ? undefined : { path, kind: "folder" };
    if (stats.isSymbolicLink()) {
      const target = pathText(readlinkSync(this.#placeOf(path), "buffer"));
      return before?.kind === "link" && before.target === target ? undefined : { path, kind: "link", target };
    }
    if (!stats.isFile()) return unsent(path, "special").header;
    this.#unlock(path, stats, 0o400);
    const same =
      before?.kind === "file" &&
      before.bytes === stats.size &&
      (before.mode & 0o100) === (stats.mode & 0o7100) &&
      before.sha256 === (await this.#hashOf(path));
    return same ? undefined : { path, kind: "file", mode: stats.mode & 0o7777 };
  }

  /** Last first, so that a stack gives them in order. */
  #namesIn(path: string, stats: Stats): string[] {
    this.#unlock(path, stats, 0o500);
    return readdirSync(this.#placeOf(path), "buffer").map(pathText).sort().reverse();
  }

  /** The commands run as this user, so whatever they locked can be opened for a moment. */
  #unlock(path: string, { dev, mode }: Stats, bits: number): void {
    if (dev !== this.baseline.device) throw new Error("it is not in the workspace");
    if ((mode & bits) === bits) return;
    const place = this.#placeOf(path);
    chmodSync(place, mode | bits);
    this.#unlocked.push({ place, mode });
  }

  async #hashOf(path: string): Promise<string> {
    const hash = createHash("sha256");
    const file = this.#open(path);
    try {
      for (const chunk of file.chunks()) {
        hash.update(chunk);
        if (this.#pace.due) await this.#pace.pause();
      }
    } finally {
      file.close();
    }
    return hash.digest("hex");
  }

  #open(path: string): OpenFile {
    const { fd, stats } = openRegular(this.#placeOf(path), [this.baseline.device]);
    return new OpenFile(fd, stats.size);
  }

  #placeOf(path: string): string | Buffer {
    return fsPath(`${this.baseline.root}/${path}`);
  }
}

class OpenFile {
  hasShrunk = false;

  constructor(
    private readonly fd: number,
    readonly bytes: number,
  ) {}

  /** They always add up to `bytes`, since that length may already have been sent. */
  *chunks(): Generator<Buffer> {
    for (let at = 0; at < this.bytes; at += CHUNK_BYTES) {
      const chunk = Buffer.alloc(Math.min(this.bytes - at, CHUNK_BYTES));
      if (readSync(this.fd, chunk, 0, chunk.length, at) < chunk.length) this.hasShrunk = true;
      yield chunk;
    }
  }

  close(): void {
    closeSync(this.fd);
  }
}

function unsent(path: string, why: Unsent): { header: ChangeHeader } {
  return { header: { path, kind: "unsent", why } };
}
