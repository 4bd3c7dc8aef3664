// How a snapshot lies in its staging folder. All of it can be read by a container's user, who is nobody on this machine.
import { chmodSync, closeSync, fchmodSync, mkdirSync, openSync, symlinkSync, writeFileSync } from "node:fs";
import type { ListedEntry, ListedFile, Tree } from "../contract/tree.js";
import { fsPath, PACK } from "../contract/tree-stream.js";

/** Beyond this, making and removing each file on disk takes longer than a container's whole life. */
const MAX_PLAIN_ENTRIES = 1000;
const BATCH_BYTES = 2 ** 20;

export interface Layout {
  add(entry: Exclude<ListedEntry, ListedFile>): void;
  /** Gives the place of the bytes that `write` takes from now on. */
  startFile(file: ListedFile): Pick<ListedFile, "source" | "offset">;
  write(chunk: Buffer): void;
  flush(): void;
  /** It is idempotent. */
  close(): void;
}

export function layoutFor({ entries }: Tree, folder: string, isPacked = false): Layout {
  return isPacked || entries.length > MAX_PLAIN_ENTRIES ? packed(`${folder}/${PACK}`) : plain(folder);
}

/** Each entry under its own path. */
function plain(folder: string): Layout {
  let descriptor = -1;
  const close = () => {
    if (descriptor >= 0) closeSync(descriptor);
    descriptor = -1;
  };
  return {
    add(entry) {
      const place = fsPath(`${folder}/${entry.path}`);
      if (entry.kind === "link") return symlinkSync(fsPath(entry.target), place);
      mkdirSync(place);
      chmodSync(place, 0o755);
    },
    startFile({ path, mode }) {
      close();
      const source = `${folder}/${path}`;
      descriptor = create(source, mode & 0o100 ? 0o755 : 0o644);
      return { source };
    },
    write: (chunk) => writeFileSync(descriptor, chunk),
    flush() {},
    close,
  };
}

/** The files' bytes end to end. Folders and links are in the manifest alone. */
function packed(source: string): Layout {
  const batch = Buffer.allocUnsafe(BATCH_BYTES);
  let descriptor: number | undefined;
  let batched = 0;
  let offset = 0;
  const flush = () => {
    descriptor ??= create(source, 0o644);
    writeFileSync(descriptor, batch.subarray(0, batched));
    batched = 0;
  };
  return {
    add() {},
    startFile: () => ({ source, offset }),
    write(chunk) {
      offset += chunk.length;
      for (let at = 0; at < chunk.length; ) {
        const copied = chunk.copy(batch, batched, at);
        at += copied;
        batched += copied;
        if (batched === batch.length) flush();
      }
    },
    flush,
    close() {
      if (descriptor !== undefined) closeSync(descriptor);
      descriptor = undefined;
    },
  };
}

/** The mode is set afterwards, since the one given to open passes through the umask. */
function create(path: string, mode: number): number {
  const descriptor = openSync(fsPath(path), "wx");
  fchmodSync(descriptor, mode);
  return descriptor;
}
