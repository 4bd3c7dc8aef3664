// The bytes of a file or link, as git sees them: a link's content is its target.
import { closeSync, constants, openSync, readSync } from "node:fs";
import type { ListedFile } from "../../contract/tree.js";
import { fsPath, pathBytes } from "../../contract/tree-stream.js";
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

/** A stream for each of many small files would cost ten times as much as reading them. */
function readWhole({ source, offset = 0, bytes }: ListedFile): Buffer {
  if (typeof source !== "string") return source;
  const file = openSync(fsPath(source), constants.O_RDONLY | constants.O_NOFOLLOW);
  try {
    const held = Buffer.allocUnsafe(bytes);
    return held.subarray(0, readSync(file, held, 0, bytes, offset));
  } finally {
    closeSync(file);
  }
}

function inMemory(held: Buffer): Content {
  return { bytes: held.length, chunks: () => [held], held };
}
