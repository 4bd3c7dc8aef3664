// The trees that commands get. Each has only the files that its worker takes, so no setting of the checkout's comes along.

import { posix } from "node:path";
import type { Input, Slice } from "../../../contract/slice.js";
import type { ListedEntry, Tree, TreeRef } from "../../../contract/tree.js";
import { openGit } from "../../../host/git.js";
import { readFound } from "../../../material/content.js";
import { openBlobs } from "./blobs.js";
import type { Review } from "./review.js";

const MAX_FILES = 200;
const MAX_BYTES = 4 * 2 ** 20;
const EARLIER_FOLDER = "porthole-before";

/** A worker with a workspace. */
export interface TreeWorker {
  name: string;
  takes(file: { file: string; text: string; executable: boolean }): boolean;
}

/** A file as it was before the change. */
export interface EarlierFile {
  file: string;
  object: string;
  bytes: number;
}

export interface TreeFile {
  input: Input;
  executable: boolean;
  earlier?: EarlierFile;
  /** The lines that the change touched, unless that is all of them. */
  changed?: number[];
  workers: string[];
}

/** Git lets a hostile commit name a file "..". */
export function fitsInTree(file: string): boolean {
  return file.split("/").every((name) => !["", ".", ".."].includes(name) && Buffer.byteLength(name) <= 255);
}

/**
 * One slice for each worker, or several if its files are many. Code may have moved out of a file that is `gone`, so
 * the first slice has some of those too. `root` is the repository, or else the working folder.
 */
export function treeSlices(
  { treeFiles: files, gone, treeWorkers }: Pick<Review, "treeFiles" | "gone" | "treeWorkers">,
  root: string,
): Slice[] {
  let folder = EARLIER_FOLDER;
  while (files.some(({ input }) => input.file.toLowerCase().startsWith(folder))) folder += "-";
  const asEarlier = ({ file, object }: EarlierFile) => ({ path: `${folder}/${file}`, executable: false, object });

  return treeWorkers.flatMap(({ name: worker, takes }) => {
    const own = files.filter(({ workers }) => workers.includes(worker));
    const taken = gone.filter(({ file }) => fitsInTree(file) && takes({ file, text: "", executable: false }));
    const [origins = []] = batchesOf(taken, ({ bytes }) => bytes);
    return batchesOf(own, ({ input }) => input.bytes).map((batch, index) => {
      const listed = batch.flatMap(({ input: { file, path, member, lines }, executable, earlier, changed }) => [
        {
          path: file,
          executable,
          lines,
          ...(member ? { object: member } : { source: path }),
          ...(earlier && earlier.file !== file && { was: earlier.file }),
          ...(changed && { changed }),
        },
        ...(earlier && fitsInTree(earlier.file) ? [asEarlier(earlier)] : []),
      ]);
      const tree = {
        path: root,
        name: ".",
        files: [...listed, ...(index === 0 ? origins.map(asEarlier) : [])],
        earlier: folder,
      };
      return { windows: [], worker, tree, facts: { worker, files: batch.length } };
    });
  });
}

function batchesOf<File>(files: readonly File[], bytesIn: (file: File) => number): File[][] {
  const batches: File[][] = [];
  let bytes = 0;
  for (const file of files) {
    const batch = batches.at(-1);
    bytes += bytesIn(file);
    if (batch && batch.length < MAX_FILES && bytes <= MAX_BYTES) batch.push(file);
    else {
      batches.push([file]);
      bytes = bytesIn(file);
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
