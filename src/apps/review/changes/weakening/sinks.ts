// Where a value does harm if it is not what the code expects, and whether one gets there.
import { isComment, type Line } from "./functions.js";

export const SINKS = {
  code: /(?<![\w.$])(?:eval|Function|__import__)\(|\bvm\.\w+\(|\bimport_module\(|\b(?:pickle|marshal)\.loads?\(|\bunserialize\(/,
  "a command":
    /(?<![\w.$])(?:\w*[eE]xec(?:Sync|Async|File\w*|a\w*)?|spawn\w*|Popen|system|popen|check_(?:output|call))\(|\b(?:subprocess|child_?[pP]rocess|cp|shell|exec)\.\w+\(|\bos\.(?:system|popen)\(/,
  SQL: /\.(?:query|execute\w*|raw|exec_driver_sql|Query\w*|Exec)\(|["'`]\s*(?:SELECT|INSERT INTO|UPDATE|DELETE FROM|ORDER BY|WHERE)\s/,
  "a path":
    /(?<![\w.$])(?:open|fopen|send_file|FileResponse|file_get_contents)\(|\b(?:\w*fs\w*|shutil)\.\w+\(|\b(?:read|write)File\w*\(|\b(?:file|posix)?path\.(?:[jJ]oin|resolve)\(|\.(?:sendFile|extract\w*|(?:read|write)_(?:text|bytes))\(|\bos\.(?:remove|unlink|stat|Open\w*|ReadFile)\(/,
  HTML: /\b(?:innerHTML|outerHTML|mark_safe|Markup|dangerouslySetInnerHTML)\b|["'`][^"'`]*<\/?(?:a|p|div|span|li|td|h\d|script|img|body|html)[\s>]/,
  "an address": /\b(?:[rR]edirect\w*|fetch|urlopen)\(|\b(?:axios|requests|httpx|https?)\.(?:get|post|request|Get)\(/,
} as const;

export type Sink = keyof typeof SINKS;

/** A statement may go on for this many lines. */
const STATEMENT_LINES = 4;
const ASSIGNED =
  /^\s*(?:(?:var|let|const|with .* as)\s+)?([\w$]+)[\w$.]*\s*(?:[+:.]?=(?!=)|\.(?:push|append|extend|unshift)\()/;

/** The first of `sinks` to which `lines` hand one of `names`, or what they assign from one. */
export function reach(names: string[], lines: Line[], sinks: readonly Sink[]): Sink | undefined {
  const held = new Set(names);
  const code = lines.filter(({ text }) => !isComment(text));
  for (const [index, { text }] of code.entries()) {
    const sink = sinks.find((name) => SINKS[name].test(text));
    const target = ASSIGNED.exec(text)?.[1];
    if (!sink && !target) continue;
    const statement = code.slice(index, index + (/[(,[+]$/.test(text) ? STATEMENT_LINES : 1));
    if (!statement.some(({ text }) => wordsOf(text).some((word) => held.has(word)))) continue;
    if (sink) return sink;
    if (target && !["this", "self"].includes(target)) held.add(target);
  }
  return undefined;
}

export function wordsOf(code: string): string[] {
  return code.match(/[A-Za-z_$][\w$]*/g) ?? [];
}
