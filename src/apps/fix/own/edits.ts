// Puts the code in a model's answer where it belongs. The answer names no file and no line: a function takes the place
// of the one of its name that was shown.
import { diffArrays } from "diff";
import { redact } from "../../../material/redact.js";
import { linesIn, type Sources } from "../sources.js";
import { definitionsIn, headOf, indentOf, isComment } from "./definitions.js";
import type { Piece } from "./suspects.js";

const IMPORT = /^(import\s|from \S+ import |(const|let|var) .* = require\(|use \w)/;

interface Splice {
  start: number;
  end: number;
  lines: string[];
}

/** The new text of each file that the answer changes. */
export function editsIn(answer: string, pieces: readonly Piece[], sources: Sources): Map<string, string> {
  const blocks = codeBlocks(answer);
  const given = new Map(
    blocks.flatMap((lines) =>
      definitionsIn(lines).map(({ name, start, end }) => [name, lines.slice(start, end)] as const),
    ),
  );
  const edits = new Map<string, string>();
  for (const path of new Set(pieces.map((piece) => piece.path))) {
    const text = sources.get(path) ?? "";
    const lines = linesIn(text);
    const own = pieces.filter((piece) => piece.path === path);
    const restore = restorer(lines);
    const splices = [replacements(lines, own, given, blocks.flat()), rewritten(lines, own, blocks.at(-1) ?? [])]
      .map((some) => some.map((splice) => ({ ...splice, lines: splice.lines.map(restore) })))
      .find((some) =>
        some.some(({ start, end, lines: next }) => next.join("\n") !== lines.slice(start, end).join("\n")),
      );
    if (!splices) continue;
    for (const { start, end, lines: next } of splices.sort((a, b) => b.start - a.start || b.end - a.end))
      lines.splice(start, end - start, ...next);
    edits.set(path, (text.startsWith("\ufeff") ? "\ufeff" : "") + lines.join(text.includes("\r\n") ? "\r\n" : "\n"));
  }
  return edits;
}

/** An answer with no fence is taken for code. */
export function codeBlocks(answer: string): string[][] {
  const parts = answer.replace(/<think>.*?<\/think>/s, "").split(/^[ \t]*```.*\n?/m);
  const blocks = parts.length === 1 ? parts : parts.filter((_, index) => index % 2 === 1);
  return blocks.map((block) => linesIn(block.trimEnd()));
}

/** It takes what it uses out of `given`, so that a name is replaced in one place only. */
function replacements(
  lines: string[],
  pieces: readonly Piece[],
  given: Map<string, string[]>,
  code: string[],
): Splice[] {
  const all = definitionsIn(lines);
  const shown = pieces.flatMap(({ start, end }) => all.filter((one) => start <= one.start && one.end <= end));
  const splices: Splice[] = [];
  for (const [name, next] of given) {
    const [old] = shown
      .filter((one) => one.name === name)
      .sort((a, b) => sharedLines(lines.slice(b.start, b.end), next) - sharedLines(lines.slice(a.start, a.end), next));
    if (!old) continue;
    splices.push({ ...old, lines: merged(lines.slice(old.start, old.end), next) });
    given.delete(name);
  }
  const [first] = splices;
  if (!first) return [];

  const used = new Set(splices.flatMap((splice) => splice.lines.join("\n").match(/[\w$]+/g) ?? []));
  const isNew = (name: string) => used.has(name) && !all.some((one) => one.name === name);
  const helpers = [...given].filter(
    ([name, [header = ""]]) => isNew(name) && /\b(def|function|func|fn)\b|=>/.test(header),
  );
  for (const [, helper] of helpers) first.lines.push("", ...indented(helper, indentOf(lines[first.start] ?? "")));

  const imports = code.filter((line) => IMPORT.test(line) && !lines.includes(line) && importsAny(line, isNew));
  const firstImport = lines.findIndex((line) => IMPORT.test(line) && !line.includes("__future__"));
  const at = firstImport === -1 ? Math.min(first.start, all[0]?.start ?? 0) : firstImport;
  return [...splices, { start: at, end: at, lines: [...new Set(imports)] }];
}

function importsAny(line: string, isWanted: (name: string) => boolean): boolean {
  const names = line.replace(/^from \S+|\bfrom ["'].*|= require.*/, "").match(/[\w$]+/g) ?? [];
  return names.slice(1).some(isWanted);
}

/** A bug outside any function is mended by an answer that repeats most of what was shown. */
function rewritten(lines: string[], pieces: readonly Piece[], block: string[]): Splice[] {
  return pieces
    .flatMap(({ name, start, end }) => {
      const old = lines.slice(start, end);
      const code = old.filter((line) => line.trim() !== "" && !isComment(line));
      const isRepeated = !name && sharedLines(code, block) >= Math.max(1, code.length - 2);
      return isRepeated && block.length >= code.length ? { start, end, lines: keepingProse(old, block) } : [];
    })
    .slice(0, 1);
}

function sharedLines(old: readonly string[], next: readonly string[]): number {
  const trimmed = new Set(next.map((line) => line.trim()));
  return old.filter((line) => trimmed.has(line.trim())).length;
}

/** The new definition, with the old one's indentation and docstring. */
function merged(old: string[], given: string[]): string[] {
  const next = indented(given, indentOf(old[0] ?? ""));
  const [was, is] = [headOf(old), headOf(next)];
  if (is.length > 0)
    next.splice(is.length - is.docstring, is.docstring, ...old.slice(was.length - was.docstring, was.length));
  const exported = /^\s*(export (default )?|pub )/.exec(old[0] ?? "")?.[0];
  if (exported && !next[0]?.startsWith(exported)) next[0] = exported + next[0]?.trimStart();
  return keepingProse(old, next);
}

/** Comments and blank lines that the model only left out stay, so that the patch is no larger than the mend. */
function keepingProse(old: string[], next: string[]): string[] {
  const isProse = (line: string) => line.trim() === "" || isComment(line);
  return diffArrays(old, next).flatMap(({ value, removed, added }) => {
    if (added) return value.every((line) => line.trim() === "") ? [] : value;
    const firstCode = value.findIndex((line) => !isProse(line));
    return removed && firstCode !== -1 ? value.slice(0, firstCode) : value;
  });
}

function indented(lines: readonly string[], indent: string): string[] {
  const own = indentOf(lines[0] ?? "");
  return lines.map((line) => (line.trim() !== "" && line.startsWith(own) ? indent + line.slice(own.length) : line));
}

/** The model saw no secrets. A line that it copied with the mark for one gets the secret back. */
function restorer(lines: readonly string[]): (line: string) => string {
  const redacted = redact(lines.join("\n")).text.split("\n");
  return (line) =>
    (line.includes("[REDACTED:") && lines[redacted.findIndex((seen) => seen.trim() === line.trim())]) || line;
}
