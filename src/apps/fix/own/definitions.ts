// Finds functions and constants by their first line and their indentation. That needs no parser for each language,
// and works on a file that does not parse, which a broken one may not.

/** Lines of a file, from `start` up to `end`, which is left out. */
export interface Definition {
  name: string;
  start: number;
  end: number;
}

/** A longer one that holds others, such as a module's wrapper, gives way to those. */
const MAX_WHOLE_LINES = 80;
const MAX_HEADER_CHARS = 300;

const HEADERS = [
  /^\s*(?:async )?def (?:self\.)?(\w+)/,
  /^\s*(?:export )?(?:default )?(?:async )?function\*? ?([\w$]+)/,
  /^func (?:\([^)]*\) )?(\w+)/,
  /^\s*(?:pub(?:\(\w+\))? )?(?:const |async |unsafe )*fn (\w+)/,
  /^(?:export )?(?:const|let|var) ([\w$]+)\s*[:=]/,
  /^\s*(?:(?:const|let|var) |[\w$.]+\.)?([\w$]+)\s*[:=]\s*(?:async )?(?:function\b|\([^)]*\)\s*=>)/,
  /^export (default) (?!class)/,
  /^(?:[\w$]+\.)*([\w$]+)(?:: [^=]+)? = /,
  // A method, in the languages with braces.
  /^\s*(?:[\w<>[\],*]+ )*#?(?!(?:if|for|while|switch|catch|with|return|function)\b)([\w$]+)\s*\([^"'`]*\)[^;=()]*\{\s*$/,
];

export function definitionsIn(lines: readonly string[], from = 0, to: number = lines.length): Definition[] {
  const found: Definition[] = [];
  for (let start = from; start < to; ) {
    const name = nameOn(lines[start] ?? "");
    if (name === undefined) {
      start = endOfString(lines, start) + 1;
      continue;
    }
    const end = Math.min(to, endOfBlock(lines, start));
    const inner = end - start > MAX_WHOLE_LINES ? definitionsIn(lines, start + 1, end) : [];
    const covered = inner.reduce((count, one) => count + one.end - one.start, 0);
    for (const one of covered > (end - start) / 2 ? inner : [{ name, start, end }]) found.push(one);
    start = end;
  }
  return found;
}

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}

export function isComment(line: string): boolean {
  return /^\s*(#(?![[\w])|\/\/|\/\*|\*(\s|\/|$))/.test(line);
}

/** How many lines of a definition are its header and its docstring, and how many of those the docstring. */
export function headOf(lines: readonly string[]): { length: number; docstring: number } {
  const header = lines.findIndex((line) => /[:{]\s*(#.*|\/\/.*)?$/.test(line)) + 1;
  const docstring =
    header > 0 && /^\s*r?("""|''')/.test(lines[header] ?? "") ? endOfString(lines, header) + 1 - header : 0;
  return { length: header + docstring, docstring };
}

function nameOn(line: string): string | undefined {
  if (line.length > MAX_HEADER_CHARS) return undefined;
  for (const header of HEADERS) {
    const name = header.exec(line)?.[1];
    if (name) return name;
  }
  return undefined;
}

function endOfBlock(lines: readonly string[], start: number): number {
  const depth = indentOf(lines[start] ?? "").length;
  let end = endOfString(lines, start) + 1;
  for (let at = end; at < lines.length; at++) {
    const line = lines[at] ?? "";
    if (line.trim() === "") continue;
    const indent = indentOf(line).length;
    const closes = indent === depth && /^\s*([)\]}{]|end\b)/.test(line);
    if (indent <= depth && !closes) break;
    at = endOfString(lines, at);
    end = at + 1;
  }
  return end;
}

/** The line on which a Python string that is opened on line `at` ends. It is `at` itself if none is left open. */
function endOfString(lines: readonly string[], at: number): number {
  const line = lines[at] ?? "";
  const quotes = /"""|'''/.exec(line)?.[0];
  if (!quotes || line.split(quotes).length % 2 === 1) return at;
  for (let end = at + 1; end < lines.length; end++) if (lines[end]?.includes(quotes)) return end;
  return at;
}
