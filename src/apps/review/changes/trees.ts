// The trees that commands get. Each has only the files that its worker takes, so no setting of the checkout's comes along.
import { posix } from "node:path";
import type { Input, Slice } from "../../../contract/slice.js";
import type { ListedEntry, Tree, TreeRef } from "../../../contract/tree.js";
import { openGit } from "../../../host/git.js";
import { readFound } from "../../../material/content.js";
import { openBlobs } from "./blobs.js";

const MAX_FILES = 200;
const MAX_BYTES = 4 * 2 ** 20;
const EARLIER_FOLDER = "porthole-before";

/** A worker with a workspace. */
export interface TreeWorker {
  name: string;
  takes(file: { file: string; text: string; executable: boolean }): boolean;
}

export interface TreeFile {
  input: Input;
  executable: boolean;
  /** The git object that the file was before the change. */
  before?: string;
  /** The lines that the change added. */
  changed: number[];
  workers: string[];
}

/** Git lets a hostile commit name a file "..". */
export function fitsInTree(file: string): boolean {
  return file.split("/").every((name) => !["", ".", ".."].includes(name) && Buffer.byteLength(name) <= 255);
}

/** One slice for each worker, or several if its files are many. `root` is the repository, or else the working folder. */
export function treeSlices(files: readonly TreeFile[], workers: readonly TreeWorker[], root: string): Slice[] {
  let earlier = EARLIER_FOLDER;
  while (files.some(({ input }) => input.file.toLowerCase().startsWith(earlier))) earlier += "-";

  return workers.flatMap(({ name: worker }) =>
    batchesOf(files.filter(({ workers }) => workers.includes(worker))).map((batch) => {
      const listed = batch.flatMap(({ input: { file, path, member, lines }, executable, before, changed }) => [
        {
          path: file,
          executable,
          lines,
          ...(member ? { object: member } : { source: path }),
          ...(before && { changed }),
        },
        ...(before ? [{ path: `${earlier}/${file}`, executable, object: before }] : []),
      ]);
      const tree = { path: root, name: ".", files: listed, earlier };
      return { windows: [], worker, tree, facts: { worker, files: batch.length } };
    }),
  );
}

function batchesOf(files: readonly TreeFile[]): TreeFile[][] {
  const batches: TreeFile[][] = [];
  let bytes = 0;
  for (const file of files) {
    const batch = batches.at(-1);
    bytes += file.input.bytes;
    if (batch && batch.length < MAX_FILES && bytes <= MAX_BYTES) batch.push(file);
    else {
      batches.push([file]);
      bytes = file.input.bytes;
    }
  }
  return batches;
}

/** A change's files come from git's objects, whatever the working copy holds. */
export async function listFiles({ path: root, files = [], earlier = "." }: TreeRef): Promise<Tree> {
  const objects = files.flatMap(({ object }) => object ?? []);
  const blobs = objects.length > 0 ? await openBlobs(await openGit(root), objects, Infinity) : undefined;
  const entries = new Map<string, ListedEntry>();
  const addFolder = (path: string): void => {
    if (path === "." || entries.has(path)) return;
    addFolder(posix.dirname(path));
    entries.set(path, { path, kind: "folder", mode: 0o755 });
  };
  addFolder(earlier);
  for (const { path, object, source: onDisk = "", executable } of files.filter(({ path }) => fitsInTree(path))) {
    const source = blobs && object ? await blobs.read(object) : (await readFound(onDisk)).bytes;
    const mode = executable ? 0o755 : 0o644;
    addFolder(posix.dirname(path));
    entries.set(path, { path, kind: "file", mode, bytes: source.length, modified_ms: Date.now(), source });
  }
  return { entries: [...entries.values()], left_out: [] };
}
