import { isPlaceholder, type Value, valueAt } from "./values.js";

/**
 * One way in which a secret is written.
 *
 * To keep the time linear, each repeat in a pattern is bounded, or ends the pattern, or cannot run over the place
 * where the pattern would start again. Write `x{20}x*` for `x{20,}`, which overflows V8's stack on some megabytes.
 */
export interface Rule {
  name: string;
  /** What the marker calls the secret. By default it follows from the pattern's group `word`, or is "password". */
  kind?: string;
  /** The secret is the group `secret`. A pattern without that group ends where a value, quoted or bare, begins. */
  pattern: RegExp;
  accepts?(candidate: Candidate): boolean;
  /** The rule's test. The secret stands between « and ». */
  example: string;
}

/** What a rule has matched, before it is taken for a secret. */
export interface Candidate extends Value {
  /** The whole name that ends in the group `word`, such as DB_PASSWORD. */
  name: string;
  /** What stands between the name and the value. */
  joint: string;
  /** The rest of the line before the name, and after the value, up to `CONTEXT_CHARS`. */
  before: string;
  after: string;
}

/** Where a secret stands in a text. A span never holds a line break. */
export interface Span {
  start: number;
  end: number;
  kind: string;
}

const CONTEXT_CHARS = 80;

/** Builds a rule's pattern from a template that holds other patterns. Backslashes are taken as written. */
export function pattern(template: TemplateStringsArray, ...parts: RegExp[]): RegExp {
  return new RegExp(String.raw(template, ...parts.map(({ source }) => `(?:${source})`)), "dg");
}

export function anyCase(exact: RegExp): RegExp {
  return new RegExp(exact.source, "dgi");
}

export function* spansOf(rule: Rule, text: string): Generator<Span> {
  const search = rule.pattern;
  for (let from = 0; from < text.length; ) {
    search.lastIndex = from;
    const match = search.exec(text);
    if (!match) return;
    from = search.lastIndex;
    const candidate = candidateOf(match, text);
    if (!candidate || isPlaceholder(candidate.value) || rule.accepts?.(candidate) === false) continue;
    const end = candidate.readToEnd();
    from = Math.max(from, end);
    yield { start: candidate.start, end, kind: rule.kind ?? kindOf(match.groups?.word ?? "") };
  }
}

function candidateOf(match: RegExpExecArray, text: string): Candidate | undefined {
  const secret = match.indices?.groups?.secret;
  const word: [number, number] = match.indices?.groups?.word ?? [match.index, match.index];
  const value: Value | undefined = secret
    ? { start: secret[0], value: text.slice(...secret), quote: "", readToEnd: () => secret[1] }
    : valueAt(text, match.index + match[0].length);
  if (!value) return undefined;
  const lead = text.slice(Math.max(0, word[0] - CONTEXT_CHARS), word[0]);
  let stem = lead.length;
  while (stem > 0 && /[\w.-]/.test(lead.charAt(stem - 1))) stem--;
  const valueEnd = value.start + value.value.length + value.quote.length;
  return {
    ...value,
    name: lead.slice(stem) + text.slice(...word),
    joint: text.slice(word[1], value.start - value.quote.length),
    before: lead.slice(lead.lastIndexOf("\n") + 1, stem),
    after: text.slice(valueEnd, valueEnd + CONTEXT_CHARS).split(/\r?\n/, 1)[0] ?? "",
  };
}

/** A marker is part of the line that a fingerprint is made from, so the kind of a name must never change. */
function kindOf(word: string): string {
  if (/token/i.test(word)) return "token";
  if (/^(?:secret|cred)/i.test(word)) return "secret";
  return /key/i.test(word) && !/pass|pw/i.test(word) ? "key" : "password";
}
