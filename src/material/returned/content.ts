// The bytes of a file or link, as git sees them: a link's content is its target.
import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { fsPath, pathBytes } from "../../contract/tree-stream.js";
import type { Leaf } from "./returned.js";

export interface Content {
  bytes: number;
  chunks(): Iterable<Buffer> | AsyncIterable<Buffer>;
  /** All of it, if it is small. */
  held?: Buffer;
}

export const EMPTY: Content = inMemory(Buffer.alloc(0));

export async function contentOf(leaf: Leaf, maxHeldBytes: number): Promise<Content> {
  if (leaf.kind === "link") return inMemory(pathBytes(leaf.target));
  const { source, bytes } = leaf;
  if (typeof source !== "string") return bytes > maxHeldBytes ? { bytes, chunks: () => [source] } : inMemory(source);
  return bytes > maxHeldBytes ? { bytes, chunks: () => read(source) } : inMemory(await buffer(read(source)));
}

function inMemory(held: Buffer): Content {
  return { bytes: held.length, chunks: () => [held], held };
}

async function* read(file: string): AsyncGenerator<Buffer> {
  const handle = await open(fsPath(file), constants.O_RDONLY | constants.O_NOFOLLOW);
  yield* handle.createReadStream();
}
