// Whether a value can get from one line of code to another. It goes by names alone, so it holds for any language, and
// errs towards yes: it is there to catch a model that pairs two lines which have nothing to do with each other.

const COMMENT = /^\s*(#(?!\{)|\/\/|\/\*|\*|--\s|<!--|$)/;
const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`/g;
const INTERPOLATION = /\{[^{}]*\}|\$\w+/g;
/** A name that is not a member's: `user`, but not the `id` of `user.id`. */
const NAME = /(?<![\w]|\w[.?!]*\.|\)\.|->|::)[A-Za-z_]\w*/g;
/** What stands before an assignment, the `in` of a loop, or a call that adds to a list. */
const RECEIVER = /^(.*?)(?:(?<![=!<>])=(?![=>~])|\s(?:in|of)\s|\.(?:append|push|add|write)\w*\(|<<)/i;
const DEFINITION = /\b(?:def|function|func|fn|public|private|static)\s|=>/;
const KEYWORDS = new Set(
  `and as async await const def else err false final fn for func function if in int let new nil none not null of or private
  public return self static str string this true var void while with f r`.split(/\s+/),
);
const MAX_STATEMENT_LINES = 6;

/** `source` and `use` are indexes into `lines`. Gives the reason why the input cannot reach its use. */
export function whyNoFlow(lines: readonly string[], source: number, use: number): string | undefined {
  if ([source, use].some((at) => COMMENT.test(lines[at] ?? ""))) return "it cites a comment or a blank line, not code";
  if (source === use) return undefined;
  const carriers = new Set(namesIn(lines[source] ?? ""));
  const called = new Set<string>();
  // The second pass enters functions that are defined above their call.
  for (const at of [...lines.keys()].slice(source).concat([...lines.keys()])) {
    const [line = "", names] = [lines[at], namesIn(statementAt(lines, at))];
    if (DEFINITION.test(line) && names.some((name) => called.has(name))) for (const name of names) carriers.add(name);
    if (!names.some((name) => carriers.has(name))) continue;
    if (at === use) return undefined;
    for (const name of namesIn(RECEIVER.exec(line)?.[1] ?? "")) carriers.add(name);
    for (const [, name = ""] of line.matchAll(/(\w+)\(/g)) called.add(name);
  }
  return "no value from the first cited line reaches the second";
}

/** A line, with those that carry on its statement. */
function statementAt(lines: readonly string[], at: number): string {
  const following = lines.slice(at, at + MAX_STATEMENT_LINES);
  const last = following.findIndex((line) => !/[([,+\\=]\s*$/.test(line));
  return following.slice(0, last < 0 ? undefined : last + 1).join(" ");
}

function namesIn(code: string): string[] {
  const bare = code.slice(0, 2000).replace(STRING, (text) => ` ${text.match(INTERPOLATION)?.join(" ") ?? ""} `);
  return (bare.match(NAME) ?? []).filter((name) => !KEYWORDS.has(name.toLowerCase()));
}
