// Redacted views of an exact tree's files.

import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { parseReference } from "../contract/slice.js";
import type { Tree } from "../contract/tree.js";
import { contentOf, lineCount, MAX_FILE_BYTES, windowOf } from "./content.js";
import { decode } from "./decode.js";
import type { NamedWindow } from "./stage.js";
import { bytesOf } from "./tree.js";

/** A window for each `path:line` that is a line of a text file in the tree. Any other reference has none. */
export async function citedLines(tree: Tree, references: readonly unknown[]): Promise<NamedWindow[]> {
  const wanted = new Map<string, Set<number>>();
  for (const { name, line } of references.flatMap((reference) => parseReference(reference) ?? [])) {
    wanted.set(name, (wanted.get(name) ?? new Set<number>()).add(line));
  }
  const windows: NamedWindow[] = [];
  for (const entry of wanted.size > 0 ? tree.entries : []) {
    const file = posix.join(tree.name ?? ".", entry.path);
    const lines = new Set([...(wanted.get(entry.path) ?? []), ...(wanted.get(file) ?? [])]);
    if (entry.kind !== "file" || lines.size === 0 || entry.bytes > MAX_FILE_BYTES) continue;
    const content = contentOf(decode(await buffer(bytesOf(entry))));
    for (const line of lines) {
      const window = windowOf(file, content, { start_line: line, end_line: line });
      if (line <= lineCount(content)) windows.push({ ...window, name: entry.path });
    }
  }
  return windows;
}
