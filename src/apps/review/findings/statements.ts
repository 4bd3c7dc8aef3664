// Splits a file into statements, whatever its layout. It needs no parser: a wrong guess makes an old finding look new,
// or names a function oddly, and hides nothing.

export interface Statement {
  firstLine: number;
  lastLine: number;
  indent: number;
  /** Words, signs and strings. Every string starts with `"`, whatever its quotes were. */
  tokens: string[];
  /** It ends in the `{` of a block. */
  opens?: boolean;
}

const HASH_COMMENTS = /\.(?:py[wi]?|rb|rake)$/i;
const SLASH_COMMENTS = /\.(?:[cm]?[jt]sx?|go|java|php|kts?|scala|cs|rs|swift|dart|cc?|cpp|h|hpp)$/i;

const quoted = (mark: string, stop: string) =>
  `${mark}[^${mark}\\\\${stop}]*(?:\\\\[^][^${mark}\\\\${stop}]*)*${mark}?`;
const STRING = [`"""[^]*?(?:"""|$)`, "'''[^]*?(?:'''|$)", quoted("`", ""), quoted('"', "\\n"), quoted("'", "\\n")];
const WORD_OR_SIGN = /[\p{L}\p{N}_$]+|=>|->|[-+*.|&:=!<>]?=+|\S/u.source;
const lexer = (comment: string) => new RegExp(`(${comment})|(${STRING.join("|")})|${WORD_OR_SIGN}|\\n`, "gu");
const LEXERS = { hash: lexer("#.*"), slash: lexer("//.*|/\\*[^]*?(?:\\*/|$)") };
/** As in `{name}`, `${name}` and `$name`. */
const INTERPOLATION = /(\$?\{[^{}]*\}|\$\w+)/;

const GOES_ON = /^(?:[-+*/%.,&|?=\\]|[-+*.|&:=!<>]=+|=>|->)$/;
const CARRIES_ON = /^(?:[+.?:&|{]|->)$/;
const BEFORE_LITERAL = /^(?:return|const|let|var|import|export|default|[^\p{L}\p{N}_$)>\]]+)$/u;

export function isProgram(file: string): boolean {
  return HASH_COMMENTS.test(file) || SLASH_COMMENTS.test(file);
}

export function statementsOf(file: string, text: string): Statement[] {
  const lines = text.split("\n");
  const indentAt = (line: number) => lines[line - 1]?.search(/\S/) ?? 0;
  if (isProgram(file)) return split(tokensOf(text, HASH_COMMENTS.test(file)), indentAt, !HASH_COMMENTS.test(file));
  // In a script or a manifest, a line is a statement.
  return lines.flatMap((content, index) => {
    const tokens = content.replace(/(?:^|\s)#.*|["']/g, "").match(new RegExp(WORD_OR_SIGN, "gu"));
    return tokens ? { firstLine: index + 1, lastLine: index + 1, indent: indentAt(index + 1), tokens } : [];
  });
}

function* tokensOf(text: string, hasHashComments: boolean): Generator<{ token: string; line: number }> {
  let line = 1;
  for (const [whole, comment, string] of text.matchAll(LEXERS[hasHashComments ? "hash" : "slash"])) {
    const tokens = string ? partsOf(string) : comment || whole === "\n" ? [] : [whole];
    for (const token of tokens) yield { token, line };
    line += whole.split("\n").length - 1;
  }
}

/** The names that a string takes in are tokens of their own, since they can be renamed. */
function partsOf(string: string): string[] {
  const parts = string.replace(/^["'`]{1,3}|["'`]{1,3}$|\\(?=["'])|\r/g, "").split(INTERPOLATION);
  return parts.flatMap((part, index) =>
    index % 2 === 0 ? `"${part}` : (part.replace(/^\$?\{|\}$|["']/g, "").match(new RegExp(WORD_OR_SIGN, "gu")) ?? []),
  );
}

function split(
  tokens: ReturnType<typeof tokensOf>,
  indentAt: (line: number) => number,
  hasBlocks: boolean,
): Statement[] {
  const statements: Statement[] = [];
  const brackets: { isBlock: boolean; indent: number }[] = [];
  const isInside = () => brackets.at(-1)?.isBlock === false;
  let current: Statement | undefined;
  for (const { token, line } of tokens) {
    const previous = current?.tokens.at(-1) ?? ")";
    if (current && line > current.lastLine) {
      // A bracket in a regular expression is never closed, and the layout tells where it would have been.
      while (isInside() && /^\w/.test(token) && indentAt(line) <= (brackets.at(-1)?.indent ?? 0)) brackets.pop();
      if (!isInside() && !GOES_ON.test(previous) && !CARRIES_ON.test(token)) current = undefined;
    }
    const opensBlock = token === "{" && hasBlocks && (previous === "=>" || !BEFORE_LITERAL.test(previous));
    if (/^[([{]$/.test(token)) brackets.push({ isBlock: opensBlock, indent: current?.indent ?? indentAt(line) });
    const closesBlock = /^[)\]}]$/.test(token) && brackets.pop()?.isBlock;
    if (opensBlock && current) current.opens = true;
    if (opensBlock || closesBlock || (token === ";" && !isInside())) current = undefined;
    else if (current) {
      current.tokens.push(token);
      current.lastLine = line;
    } else if (!/^[),;]$/.test(token)) {
      current = { firstLine: line, lastLine: line, indent: indentAt(line), tokens: [token] };
      statements.push(current);
    }
  }
  return statements;
}
