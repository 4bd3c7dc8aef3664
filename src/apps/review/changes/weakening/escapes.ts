// A value that was escaped or cleaned, and is now used as it comes.
import { clip } from "../../../../contract/text.js";
import { callsOf, countIn, type EditedFunction, isComment, type Line, squeezed, type Weakening } from "./functions.js";
import type { Revision } from "./revision.js";
import { reach, type Sink, wordsOf } from "./sinks.js";

/** What is there only for safety. An escape for a regular expression is not among them. */
const ESCAPE =
  /(?<![\w$.])(?!re\.|Regexp\.)(?:[\w$]+\.)*(?![\w$]*(?:[uU]n_?(?:escape|quote)|[rR]eg_?[eE]x|[iI]s[A-Z_]))(?:[\w$]*(?:[eE]scape|[sS]aniti[sz]e|[qQ]uote)[\w$]*|esc|xss|htmlspecialchars|htmlentities|secure_filename|safe_?[jJ]oin|encodeURIComponent|(?<=bleach\.|nh3\.)clean)\(/;
/** What makes a value harmless, and has other uses too. */
const NARROWING = /(?<![\w$.])(?:(?:[\w$]+\.)*(?:basename|Base|realpath\w*)|parseInt|Number|int|intval)\(/;
/** A replacement of the characters that end a string, open a tag or leave a folder. */
const STRIPPING =
  /\.replace(?:All)?\((?:\/[^/]*?(?:[<;`'"]|\\\.\\\.|\[\^)(?:\\.|[^/\\])*\/\w*|"(?:<|'|\.\.\/?)"|'(?:<|"|\.\.\/?)'), *(?:"[^"]*"|'[^']*')\)/;
const LITERAL = /^(?:"[^"]*"|'[^']*'|\d*)$/;
const NARROWED_FOR: Sink[] = ["code", "a command", "SQL", "a path"];

/** With one of these, a value needs no escape. */
const NEEDS_NONE = [
  /\b(?:execFile\w*|spawn\w*|shell=False)\b|subprocess\.\w+\(\[/,
  /\b(?:textContent|innerText|createTextNode|format_html|render_template)\b/,
  /\b(?:URLSearchParams|urlencode)\b/,
  /[=(,]\s*(?:\?|%s|\$\d|:\w+)(?:[,)"'`]|\s+[A-Z]{2})/,
];

/** A line by which a function of the file's own, whatever its name, shows itself to be an escape. */
const ESCAPING = /&(?:lt|quot|#39|#x27);|\.replace(?:All)?\(\/\[\^|\bre\.sub\(r?["']\[\^|\bbasename\(/;

export function removedEscapes(revision: Revision): (edited: EditedFunction) => Weakening[] {
  if (NEEDS_NONE.some((form) => revision.gains(form))) return () => [];
  const helpers = revision.deletedHelpers(new RegExp(`${ESCAPING.source}|${ESCAPE.source}`));
  const kinds = [ESCAPE, NARROWING, ...(helpers.length > 0 ? [callsOf(helpers)] : [])];
  return ({ was, is, removed }) => {
    const lost = kinds.filter((kind) => countIn(is, kind) < countIn(was, kind));
    const stripsLess = countIn(is, STRIPPING) < countIn(was, STRIPPING) && countIn(is, ESCAPE) <= countIn(was, ESCAPE);
    return removed
      .flatMap((index) => was[index] ?? [])
      .flatMap((gone) => [
        ...lost.flatMap((kind) => lossAt(gone, kind, is, revision) ?? []),
        ...(stripsLess ? unstripped(gone, is, revision) : []),
      ]);
  };
}

function lossAt({ text, line }: Line, kind: RegExp, is: Line[], revision: Revision): Weakening | undefined {
  const call = isComment(text) ? undefined : callIn(text, kind);
  if (!call || revision.adds(call.whole) || LITERAL.test(call.value)) return undefined;
  const unwrapped = squeezed(text.replace(call.whole, () => call.value));
  const isReassigned = unwrapped === `${call.value}=${call.value}`;
  const usesBare = ({ text, edited }: Line) => edited && (squeezed(text) === unwrapped || isPasted(call.value, text));
  const bare = isReassigned ? line : is.find(usesBare)?.line;
  if (bare === undefined) return undefined;

  const rest = is.filter((later) => later.line >= bare);
  const names = [...wordsOf(call.value), ...wordsOf(text.slice(0, text.indexOf(call.whole))).slice(-1)];
  const matters =
    kind === NARROWING ? reach(names, rest, NARROWED_FOR) : !isReassigned || isUsedAsBefore(call.value, rest);
  const finding = `The change removes \`${call.name}\` from \`${clip(call.value, 100)}\`, which is now used as it comes.`;
  return matters ? { rule: "removed-escape", severity: "high", finding, line: bare } : undefined;
}

function unstripped({ text, line }: Line, is: Line[], revision: Revision): Weakening[] {
  const [call] = STRIPPING.exec(text) ?? [];
  if (!call || isComment(text) || revision.adds(call)) return [];
  const without = squeezed(text.replace(new RegExp(STRIPPING, "g"), ""));
  const bare = /^([\w$]+)=\1$/.test(without)
    ? line
    : is.find((now) => now.edited && squeezed(now.text) === without)?.line;
  const rest = is.filter((later) => later.line >= (bare ?? Infinity));
  const sink = reach(wordsOf(without), rest, [...NARROWED_FOR, "HTML"]);
  const finding = `The change removes \`${clip(call, 100)}\` from a value that reaches ${sink}.`;
  return bare && sink ? [{ rule: "removed-escape", severity: "high", finding, line: bare }] : [];
}

/** The first call of this kind that ends on the line. `value` is its first argument. */
function callIn(text: string, kind: RegExp): { name: string; whole: string; value: string } | undefined {
  const start = kind.exec(text);
  if (!start) return undefined;
  const from = start.index + start[0].length;
  let [depth, comma] = [1, 0];
  for (const { 0: mark, index } of text.slice(from).matchAll(/"[^"]*"|'[^']*'|[()[\]{},]/g)) {
    if (mark === "," && depth === 1) comma ||= index;
    else if ("([{".includes(mark)) depth++;
    else if (")]}".includes(mark) && --depth === 0) {
      const value = text.slice(from, from + (comma || index)).trim();
      return { name: start[0].slice(0, -1), whole: text.slice(start.index, from + index + 1), value };
    }
  }
  return undefined;
}

/** Whether the line puts the value into a string as it is. */
function isPasted(value: string, text: string): boolean {
  const [code, bare] = [squeezed(text), squeezed(value)];
  const isBuilt = /`|\bf["']|#\{/.test(text);
  return (isBuilt && code.includes(`{${bare}}`)) || code.includes(`"+${bare}+"`) || code.endsWith(`"+${bare}`);
}

function isUsedAsBefore(name: string, lines: Line[]): boolean {
  const uses = lines.filter(({ text }) => !isComment(text) && wordsOf(text).includes(name));
  return uses.length > 0 && !uses[0]?.edited;
}
