import { PortholeError } from "../../../contract/errors.js";
import type { Git } from "../../../host/git.js";

const BATCH_BYTES = 16 * 2 ** 20;

export interface Blobs {
  bytesIn(id: string): number;
  read(id: string): Promise<Buffer>;
}

/** Gives blobs as they are stored, with no filter. Read in the order of `ids`, they come many to a process. */
export async function openBlobs(git: Git, ids: string[], maxBytes: number): Promise<Blobs> {
  const sizes = new Map<string, number>();
  const listing = await git.run(["cat-file", "--batch-check"], ids.map((id) => `${id}\n`).join(""));
  for (const [, id = "", size] of listing.toString().matchAll(/^(\w+) blob (\d+)$/gm)) sizes.set(id, Number(size));

  function bytesIn(id: string): number {
    const size = sizes.get(id);
    if (size !== undefined) return size;
    throw new PortholeError(
      "input",
      `The repository lacks the object ${id}.`,
      "Porthole never fetches, so fetch it, or clone without --filter.",
    );
  }

  const queue = ids.filter((id) => bytesIn(id) <= maxBytes);
  let position = 0;
  let held = new Map<string, Buffer>();

  async function readBatch(first: string): Promise<Map<string, Buffer>> {
    const batch = [first];
    position = Math.max(position, queue.indexOf(first, position) + 1);
    let bytes = bytesIn(first);
    for (const id of queue.slice(position)) {
      bytes += bytesIn(id);
      if (bytes > BATCH_BYTES) break;
      batch.push(id);
    }
    const output = await git.run(["cat-file", "--batch"], `${batch.join("\n")}\n`);
    let end = -1;
    return new Map(
      batch.map((id) => {
        const start = output.indexOf("\n", end + 1) + 1;
        end = start + bytesIn(id);
        return [id, output.subarray(start, end)];
      }),
    );
  }

  async function read(id: string): Promise<Buffer> {
    if (!held.has(id)) held = await readBatch(id);
    return held.get(id) ?? Buffer.alloc(0);
  }

  return { bytesIn, read };
}
