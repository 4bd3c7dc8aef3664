import { numbered } from "../contract/protocol.js";
import { execute } from "./execute.js";
import type { OpenFile } from "./mount.js";

export type Action = Record<string, unknown>;

type Tool = (action: Action, files: readonly OpenFile[]) => string | Promise<string>;

const MAX_OUTPUT_CHARS = 3000;
const SHELL_SECONDS = 120;

/** The tools that run in the container. The lead serves the others. */
export const LOCAL_TOOLS: Partial<Record<string, Tool>> = {
  read({ file: name, start_line }, files) {
    const file = files.find((candidate) => candidate.name === name || candidate.file === name);
    if (!file) return "There is no such file.";
    const first = Math.max(file.start_line, Number(start_line) || 0);
    return bounded(numbered(file.lines.slice(first - file.start_line), first)) || "There are no such lines.";
  },

  search({ text }, files) {
    const wanted = String(text).toLowerCase();
    const hits = files.flatMap(({ name, lines, start_line }) =>
      lines.flatMap((line, index) =>
        line.toLowerCase().includes(wanted) ? [`${name}:${start_line + index}| ${line.slice(0, 200)}`] : [],
      ),
    );
    return bounded(hits.join("\n")) || "No line holds that text.";
  },

  async shell({ command }) {
    const { code, output } = await execute(["sh", "-c", `exec 2>&1\n${String(command).replaceAll("\0", "")}`], {
      maxBytes: 2 ** 20,
      timeoutMs: SHELL_SECONDS * 1000,
    });
    return `exit code ${code}\n${bounded(output.toString())}`;
  },
};

function bounded(text: string): string {
  return text.length > MAX_OUTPUT_CHARS ? `${text.slice(0, MAX_OUTPUT_CHARS)}\n[the rest is left out]` : text;
}
