import { messageOf, PortholeError } from "../contract/errors.js";
import { Lines } from "../contract/lines.js";
import type { LineRange, Window } from "../contract/slice.js";
import { type Decoded, decode } from "./decode.js";
import { type Redaction, redact } from "./redact.js";
import { openFound } from "./walk.js";

export const MAX_FILE_BYTES: number = 32 * 2 ** 20;

/** A whole file. It is redacted before any window is cut, so that no edge can split a secret. */
export interface Content {
  /** Redacted. */
  lines: Lines;
  secrets: Redaction["secrets"];
  binary: boolean;
}

export function contentOf({ text, encoding }: Decoded): Content {
  const redaction = redact(text);
  const binary = encoding === "binary";
  return { lines: new Lines(redaction.text), secrets: redaction.secrets, binary };
}

/** Splits after each LF, so that joining the lines gives the text back. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Lines that can be cited: a binary file has none. */
export function lineCount(content: Content): number {
  return content.binary ? 0 : content.lines.length;
}

/** Stops at the file's end. A binary file is always taken whole. */
export function windowOf(file: string, content: Content, range?: LineRange): Window {
  if (content.binary) return { file, start_line: 1, text: content.lines.text, binary: true };
  const first = Math.max(1, range?.start_line ?? 1);
  return { file, start_line: first, text: content.lines.textOf(first - 1, range?.end_line) };
}

/** Reads a real path that `walk` gave, and no more of it than it held when it was opened. */
export async function readFound(path: string): Promise<{ bytes: Buffer; executable: boolean }> {
  const handle = await openFound(path);
  try {
    const { size, mode } = await handle.stat();
    if (size > MAX_FILE_BYTES) throw new Error(tooLarge(size, MAX_FILE_BYTES));
    const bytes = Buffer.alloc(size);
    let filled = 0;
    while (filled < size) {
      const { bytesRead } = await handle.read(bytes, filled, size - filled, filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return { bytes: bytes.subarray(0, filled), executable: (mode & 0o100) !== 0 };
  } finally {
    await handle.close();
  }
}

/** What `Slicer.read` gives for an input that is a file on disk. */
export async function rereadFile(input: { file: string; path?: string }, range: LineRange): Promise<Window> {
  try {
    if (input.path === undefined) throw new Error("no path was recorded for it");
    const { bytes, executable } = await readFound(input.path);
    return { ...windowOf(input.file, contentOf(decode(bytes)), range), ...(executable && { executable }) };
  } catch (cause) {
    const message = `Cannot read ${input.file} again: ${messageOf(cause)}`;
    throw new PortholeError("input", message, "Put the file back, or start a new run.", { cause });
  }
}

export function tooLarge(bytes: number, limitBytes: number): string {
  return `too large: ${Math.ceil(bytes / 2 ** 20)} MiB, and the limit is ${limitBytes / 2 ** 20} MiB`;
}
