// The bytes of a file or link, as git sees them: a link's content is its target.
import { pathBytes } from "../../contract/tree-stream.js";
import { readWhole } from "../snapshot.js";
import { bytesOf } from "../tree.js";
import type { Leaf } from "./returned.js";

export interface Content {
  bytes: number;
  chunks(): Iterable<Buffer> | AsyncIterable<Buffer>;
  /** All of it, if it is small. */
  held?: Buffer;
}

export const EMPTY: Content = inMemory(Buffer.alloc(0));

export function contentOf(leaf: Leaf, maxHeldBytes: number): Content {
  if (leaf.kind === "link") return inMemory(pathBytes(leaf.target));
  return leaf.bytes > maxHeldBytes ? { bytes: leaf.bytes, chunks: () => bytesOf(leaf) } : inMemory(readWhole(leaf));
}

function inMemory(held: Buffer): Content {
  return { bytes: held.length, chunks: () => [held], held };
}
