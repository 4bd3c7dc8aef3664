import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join, relative, resolve } from "node:path";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import { gunzipSync } from "node:zlib";
import { PortholeError } from "../../contract/errors.js";
import type { Input, Slice, Slicer, Window } from "../../contract/slice.js";

export interface LogOptions {
  paths: string[];
  baseline?: string;
  maxLines?: number;
  since?: string;
  until?: string;
  windowChars?: number;
  cwd?: string;
  stdin?: Readable;
  exclude?: string[];
}

const FAILURE = /error|fatal|fail|exception|panic/i;

/** Picks the windows of logs that hold failure wording. */
export function logSlicer(options: LogOptions): Slicer {
  const roots = options.paths.filter((path) => path !== "-").map((path) => resolve(options.cwd ?? ".", path));
  const held = new Map<string, string[]>();
  const load = async (path?: string): Promise<string[]> => {
    const bytes = path ? await readFile(path) : await buffer(options.stdin ?? process.stdin);
    const text = (bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes).toString();
    return stripVTControlCharacters(text).replaceAll("\r", "").replace(/\n$/, "").split("\n");
  };
  const windowOf = (file: string, lines: string[], start: number, end: number): Window => {
    const source = lines.slice(start - 1, end).map((line) => line.slice(0, 300));
    return { file, start_line: start, text: source.map((line) => `${line}\n`).join(""), source };
  };
  return {
    roots,
    async slice({ maxSlices = 8 }) {
      const found: { file: string; path?: string }[] = options.paths.includes("-") ? [{ file: "stdin" }] : [];
      for (const root of roots) {
        const info = await stat(root).catch(() => undefined);
        if (!info) throw new PortholeError("input", `${root} does not exist.`, "Check the path.");
        if (!info.isDirectory()) found.push({ file: basename(root), path: root });
        else
          for (const entry of await readdir(root, { recursive: true, withFileTypes: true })) {
            const path = join(entry.parentPath, entry.name);
            if (entry.isFile()) found.push({ file: relative(root, path), path });
          }
      }
      const inputs: Input[] = [];
      const slices: Slice[] = [];
      let left = options.maxLines ?? Number.POSITIVE_INFINITY;
      for (const source of found) {
        const lines = await load(source.path);
        held.set(source.file, lines);
        inputs.push({ ...source, lines: lines.length, bytes: Buffer.byteLength(lines.join("\n")) });
        for (let line = 1, end = 0; line <= lines.length && slices.length < maxSlices && left > 0; line++) {
          if (line <= end || !FAILURE.test(lines[line - 1] ?? "")) continue;
          const start = Math.max(end + 1, line - Math.min(4, left - 1));
          end = Math.min(lines.length, line + 20, start + left - 1);
          left -= end - start + 1;
          slices.push({ windows: [windowOf(source.file, lines, start, end)], facts: { signals: 1 } });
        }
      }
      return { slices, inputs, unread: [] };
    },
    async read(input, range) {
      return windowOf(input.file, held.get(input.file) ?? (await load(input.path)), range.start_line, range.end_line);
    },
  };
}
