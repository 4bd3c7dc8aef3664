// The functions that a change edits and leaves in place, each as it was and as it is. They are found by indentation,
// which serves every language.
import { groupBy } from "../../../../contract/groups.js";
import type { HostFinding } from "../../../../contract/slice.js";
import type { Edit } from "../edits.js";

export type Weakening = Omit<HostFinding, "file" | "text">;

export interface Line {
  text: string;
  /** In the new version. For a line that was removed, it is where that happened. */
  line: number;
  /** Whether the change removed this line, or added it. */
  edited: boolean;
}

/** Both sides hold the inner functions too. */
export interface EditedFunction {
  was: Line[];
  is: Line[];
  /** The indexes in `was` of the removed lines that are in no inner function. */
  removed: number[];
}

interface Span {
  name: string | undefined;
  /** Indexes of lines. `end` is past the last. */
  start: number;
  end: number;
}

/** What is longer is minified, and no line of it tells of one statement. */
const MAX_LINE_CHARS = 400;
/** The rules look at a whole function for each line that it lost. */
const MAX_FUNCTION_LINES = 1500;

const HEADER =
  /\b(?:def|func|function|fn|sub)\b|=>\s*\{$|^\s*(?=\S)(?!(?:if|for|while|switch|catch|else|do|with|return|try)\b)[\w$<>[\]*, ]+\([^()]*\)[^(){};=]*\{$/;
const NAME =
  /\b(?:def|func|function|fn|sub)\s+(?:\([^)]*\)\s*)?([\w$]+)|([\w$]+)\s*[=:]\s*(?:async\s+)?(?:function|\()|([\w$]+)\s*\(/;

export function isComment(text: string): boolean {
  return /^\s*(?:#|\/\/|\/?\*)/.test(text);
}

export function editedFunctions(was: Line[], is: Line[]): EditedFunction[] {
  const { spans: oldSpans, owners } = spansOf(was);
  const { spans } = spansOf(is);
  const byStart = new Map(spans.map((span) => [span.start, span]));
  const rewritten = (all: Span[], lines: Line[]) =>
    groupBy(
      all.filter(({ name, start }) => name && lines[start]?.edited),
      ({ name }) => name,
    );
  const [oldByName, newByName] = [rewritten(oldSpans, was), rewritten(spans, is)];
  // Of several that share a name, as methods do, it cannot be told which is which.
  const namesake = ({ name }: Span) =>
    oldByName.get(name)?.length === 1 && newByName.get(name)?.length === 1 ? newByName.get(name)?.[0] : undefined;

  const removedFrom = new Map<Span, number[]>();
  for (const [index, { edited }] of was.entries()) {
    const owner = owners[index];
    if (!edited || !owner) continue;
    if (!removedFrom.has(owner)) removedFrom.set(owner, []);
    removedFrom.get(owner)?.push(index - Math.max(owner.start, 0));
  }
  return [...removedFrom].flatMap(([old, removed]) => {
    const header = was[old.start];
    const now = header?.edited ? namesake(old) : byStart.get((header?.line ?? 0) - 1);
    if (!now || Math.max(old.end - old.start, now.end - now.start) > MAX_FUNCTION_LINES) return [];
    const within = (lines: Line[], { start, end }: Span) => lines.slice(Math.max(start, 0), end);
    return [{ was: within(was, old), is: within(is, now), removed }];
  });
}

/** Those of up to `maxLines` lines. */
export function functionsOf(lines: Line[], maxLines: number): { name?: string; lines: Line[] }[] {
  const short = spansOf(lines).spans.filter(({ start, end }) => start >= 0 && end - start <= maxLines);
  return short.map(({ name, start, end }) => ({ name, lines: lines.slice(start, end) }));
}

/** Both versions of a file. */
export function linesOf(before: string[], after: string[], edits: Edit[]): [Line[], Line[]] {
  const plain = (text: string, index: number): Line => ({
    text: text.length > MAX_LINE_CHARS ? "" : text.trimEnd(),
    line: index + 1,
    edited: false,
  });
  const [was, is] = [before.map(plain), after.map(plain)];
  let [next, shift] = [0, 0];
  for (const { oldStart, removed, newStart, added } of edits) {
    for (const kept of was.slice(next, oldStart - 1)) kept.line += shift;
    next = oldStart - 1 + removed;
    shift += added - removed;
    const place = { edited: true, line: Math.min(newStart, after.length) };
    for (const gone of was.slice(oldStart - 1, next)) Object.assign(gone, place);
    for (const fresh of is.slice(newStart - 1, newStart - 1 + added)) fresh.edited = true;
  }
  for (const kept of was.slice(next)) kept.line += shift;
  return [was, is];
}

/** `owners` has the innermost function of each line. The file itself counts as one, which starts before its first line. */
function spansOf(lines: Line[]): { spans: Span[]; owners: Span[] } {
  const file = { name: undefined, start: -1, end: lines.length, indent: -1 };
  const spans: Span[] = [file];
  const open: (Span & { indent: number })[] = [file];
  const owners = lines.map(({ text }, index) => {
    const indent = text.search(/\S/);
    // A bracket at a header's own depth may be the end of its parameters.
    const isStatement = indent >= 0 && !isComment(text) && !/^\s*(?:\).*[:{]|\{)$/.test(text);
    for (let last = open.at(-1); isStatement && last && last.indent >= indent; last = open.at(-1)) {
      last.end = index;
      open.pop();
    }
    if (isStatement && HEADER.test(text)) {
      const span = { name: NAME.exec(text)?.slice(1).find(Boolean), start: index, end: lines.length, indent };
      spans.push(span);
      open.push(span);
    }
    return open.at(-1) ?? file;
  });
  return { spans, owners };
}

export function countIn(lines: Line[], pattern: RegExp): number {
  const everywhere = new RegExp(pattern, `${pattern.flags.replace("g", "")}g`);
  return lines.reduce((sum, { text }) => sum + (isComment(text) ? 0 : (text.match(everywhere)?.length ?? 0)), 0);
}

/** Code as it reads whatever the formatter: with no spaces, and one kind of quote. */
export function squeezed(code: string): string {
  return code.replace(/[\s;]+/g, "").replaceAll("'", '"');
}

/** Matches a call of any of these functions, up to its opening bracket. */
export function callsOf(names: string[]): RegExp {
  return new RegExp(String.raw`(?<![\w$.])(?:this\.|self\.)?(?:${names.join("|").replaceAll("$", "\\$")})\(`);
}
