// Untrusted text in Markdown. A backslash does not stop a forge from linking an address, a mention or a reference
// after it has parsed the page. Only code is left alone, so all but plain words goes in code.
import { clip, printable } from "../contract/text.js";

const MAX_CHARS = 1000;
const MAX_LINE_CHARS = 400;
const PLAIN_WORD = /^["'(]?[\p{L}\p{N}]+(?:['’-]\p{L}+)*["')]?[.,;:!?]?$/u;
const COMMIT = /[0-9a-f]{7}/i;
const LIST_MARK = /^\d+[.)]$/;

/** One line that reads as it was written, and does nothing. */
export function prose(text: string): string {
  const words = clip(printable(text), MAX_CHARS).split(/\s+/).filter(Boolean);
  const runs: { plain: boolean; words: string[] }[] = [];
  for (const word of words) {
    const plain = PLAIN_WORD.test(word) && !COMMIT.test(word) && !(runs.length === 0 && LIST_MARK.test(word));
    const last = runs.at(-1);
    if (last?.plain === plain) last.words.push(word);
    else runs.push({ plain, words: [word] });
  }
  return runs.map(({ plain, words }) => (plain ? words.join(" ") : span(words.join(" ")))).join(" ");
}

export function code(text: string): string {
  return span(clip(printable(text), MAX_CHARS));
}

export function codeBlock(lines: readonly string[]): string {
  const { body, fence } = fenced(lines.map((line) => clip(printable(line), MAX_LINE_CHARS)).join("\n"), 3);
  return `${fence}text\n${body}\n${fence}`;
}

function span(text: string): string {
  const { body, fence } = fenced(text, 1);
  const pad = fence.length > 1 || body === "" ? " " : "";
  return fence + pad + body + pad + fence;
}

/** The fence is longer than any run of backticks within. Long runs are cut, since parsers cap a fence's length. */
function fenced(text: string, least: number): { body: string; fence: string } {
  const body = text.replace(/(`{20})`+/g, "$1…");
  const longest = Math.max(least - 1, ...(body.match(/`+/g) ?? []).map(({ length }) => length));
  return { body, fence: "`".repeat(longest + 1) };
}
