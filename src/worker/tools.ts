import { Writable } from "node:stream";
import { splitText } from "../contract/lines.js";
import { numbered } from "../contract/protocol.js";
import { redact } from "../material/redact.js";
import type { Commands } from "./commands.js";
import type { Link } from "./link.js";
import type { OpenFile } from "./mount.js";

export type Action = Record<string, unknown>;

/** What the tools work on. */
export interface ToolContext {
  files: readonly OpenFile[];
  commands: Commands;
  link: Link;
}

type Tool = (action: Action, context: ToolContext) => string | Promise<string>;

const MAX_OUTPUT_CHARS = 3000;
const MAX_SHELL_BYTES = 2 ** 20;
const SHELL_SECONDS = 120;

/** The tools that run in the container. The lead serves the others. */
export const LOCAL_TOOLS: Partial<Record<string, Tool>> = {
  read({ file: name, start_line }, { files }) {
    const file = files.find((candidate) => candidate.name === name || candidate.file === name);
    if (!file) return "There is no such file.";
    const first = Math.max(file.start_line, Number(start_line) || 0);
    // No more lines than this fit in the output.
    const lines = file.lines.textOf(first - file.start_line, first - file.start_line + MAX_OUTPUT_CHARS);
    return bounded(numbered(splitText(lines), first)) || "There are no such lines.";
  },

  search({ text }, { files }) {
    let hits = "";
    for (const hit of linesHolding(String(text).toLowerCase(), files)) {
      hits += hits ? `\n${hit}` : hit;
      if (hits.length > MAX_OUTPUT_CHARS) break;
    }
    return bounded(hits) || "No line holds that text.";
  },

  async shell({ command }, { commands }) {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const output = () =>
      new Writable({
        write(chunk: Buffer, _encoding, done) {
          if (bytes > MAX_SHELL_BYTES) void running.kill();
          else chunks.push(chunk);
          bytes += chunk.length;
          done();
        },
      });
    const program = `exec 2>&1\n${String(command).replaceAll("\0", "")}`;
    const running = commands.start({ program }, { stdout: output(), stderr: output() });
    const timer = setTimeout(() => running.kill(), SHELL_SECONDS * 1000);
    const { code } = await running.exit;
    clearTimeout(timer);
    // A workspace's files are exact, secrets and all.
    return `exit code ${code}\n${bounded(redact(Buffer.concat(chunks).toString()).text)}`;
  },
};

function* linesHolding(wanted: string, files: readonly OpenFile[]): Generator<string> {
  for (const { name, lines, start_line } of files) {
    for (const [first, block] of lines.blocks()) {
      for (const [index, line] of splitText(block).entries()) {
        if (line.toLowerCase().includes(wanted)) yield `${name}:${start_line + first + index}| ${line.slice(0, 200)}`;
      }
    }
  }
}

function bounded(text: string): string {
  return text.length > MAX_OUTPUT_CHARS ? `${text.slice(0, MAX_OUTPUT_CHARS)}\n[the rest is left out]` : text;
}
