// The rules that both ends of the conversation apply.
import { createHash } from "node:crypto";
import type { JsonSchema } from "./contract.js";
import type { Formats } from "./frames.js";

export const MAX_ANSWER_BYTES = 256 * 1024;

/** Where the proxy listens on a container's own loopback. */
export const PROXY_PORT = 23_128;

export const WORKSPACE = "/workspace";
export const HOME = "/home/worker";

/** The most that one `read` or `write` carries. */
export const MAX_FILE_BYTES: number = 2 ** 30;

export function formatAt(formats: Formats, step: number, steps: number): JsonSchema {
  if (step >= steps) return formats.last;
  return step === 1 ? formats.first : formats.between;
}

export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

/** One hash for the names and contents of everything under /slice. */
export function mountHash(files: readonly { name: string; bytes: Uint8Array }[]): string {
  const entries = files.map(({ name, bytes }) => `${sha256(bytes)} ${name}\n`);
  return sha256(entries.sort().join(""));
}

/** Lines as a model sees them. No line of the input can pass for part of the prompt, since each starts with a number. */
export function numbered(lines: readonly string[], firstLine: number): string {
  return lines.map((line, index) => `${firstLine + index}| ${line.replace(/\r/g, " ").trimEnd()}`).join("\n");
}
