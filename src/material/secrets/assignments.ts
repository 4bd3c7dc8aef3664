import { isPlaceholder, type Span } from "./span.js";

const NAME =
  /pass(?:word|wd|phrase)|[_.-]pass|pwd|secret(?:_key_base)?|token|(?:api|access|secret|private|account|signing|encryption|master|license|app)[_-]?key/;
const TYPE = /: ?(?:&?str|[Ss]tring)(?= ?=)/;
const ASSIGNMENT = new RegExp(
  String.raw`(${NAME.source})(?:\\?["']\]?)?(?:${TYPE.source})?([ \t]{0,40}(?::=|=>|[:=](?![=:~]))[ \t]{0,40}|(?<=--[a-z-]{3,24}) |>(?=[^<\s]{1,200}</))`,
  "gi",
);
const QUOTED = /[bru]?(?:\\"([^"\n]{0,8192}?)\\"|"((?:[^"\\\n]|\\.){0,8192})"|'([^'\n]{0,8192})')/dy;
/** A bare value is judged by its start, so that refusing one costs a bounded time. */
const BARE_START = /["']?([^\s"'`,;&<\\\p{Cc}](?:[^\s"'`,;&<\\\p{Cc}]|&(?![\w.-]{1,40}=|&)){0,127})/duy;
const BARE_REST = /[^\s"'`,;&<\\\p{Cc}]*/uy;

const NOT_A_VALUE =
  /^(?:true|false|yes|no|on|off|null|nil|none|undefined|empty|unset|required|optional|missing|invalid|expired|read|write|inherit|include|hidden|masked|\[?(?:redacted|filtered)\]?|string|number|boolean|unknown|object|[a-z]*(?:int|float|base|utf|sha|bytes)\d{1,3}[a-z]*|[iuf]\d\d)$/i;
const TYPE_NAME = /^_?[A-Z][A-Za-z0-9]{2,40}(?:Key|Token|Secret)$/;
const PATH_OR_URL = /^(?:(?:~|\.{0,2})\/[a-z_.-]+(?:\/|$)|[A-Z]:(?:\\|$)|https?:\/\/|arn:)/;
const EXPRESSION =
  /^[$%{[(*&!@|>:-](?!2[aby]\$)[\w.{([]*(?:$|[({[\]})])|^[\w$.:>?!-]+[([{]|^[A-Za-z_$][\w$]*(?:(?:[?!]?\.|->|::)[A-Za-z_$][\w$]{0,30})+[)\]}!]*$/;

interface Assignment {
  /** The whole name, such as DB_PASSWORD. */
  name: string;
  operator: string;
  value: string;
  startsLine: boolean;
  /** The few characters after the value. */
  after: string;
}

/** Literal values that are given to a name such as `password`, in logs, configuration and code. */
export function* assignmentSpans(text: string): Generator<Span> {
  let readTo = 0;
  for (const match of text.matchAll(ASSIGNMENT)) {
    if (match.index < readTo) continue;
    const [whole, word = "", operator = ""] = match;
    const before = text.slice(Math.max(0, match.index - 80), match.index);
    const stem = stemOf(before);
    const lead = before.slice(0, before.length - stem.length);
    if (lead.endsWith("[REDACTED:") || /\? ?["']$/.test(lead)) continue;

    const at = match.index + whole.length;
    const quoted = groupAt(QUOTED, text, at);
    const range = quoted ?? groupAt(BARE_START, text, at);
    // In `"password=" + x`, the quote ends a string and does not start one.
    const endsString = /["']$/.test(lead) && text[at] === lead.at(-1) && !/["']/.test(whole);
    if (!range || endsString) continue;
    const assignment = {
      name: stem + word,
      operator,
      value: text.slice(...range),
      startsLine: /(?:^|\n)[ \t-]*$/.test(lead),
      after: text.slice(range[1], range[1] + 3),
    };
    if (!couldBeSecret(assignment) || !(quoted ? isQuotedLiteral(assignment) : isBareLiteral(assignment))) continue;
    readTo = quoted ? range[1] : bareEnd(text, range);
    yield { start: range[0], end: readTo, kind: kindOf(word) };
  }
}

function stemOf(before: string): string {
  let start = before.length;
  while (start > 0 && /[\w.-]/.test(before.charAt(start - 1))) start--;
  return before.slice(start);
}

/** The range of the group that took part in a match at `index`. */
function groupAt(pattern: RegExp, text: string, index: number): [number, number] | undefined {
  pattern.lastIndex = index;
  return pattern.exec(text)?.indices?.slice(1).find(Boolean);
}

function bareEnd(text: string, [start, judgedTo]: [number, number]): number {
  BARE_REST.lastIndex = judgedTo;
  let end = judgedTo + (BARE_REST.exec(text)?.[0].length ?? 0);
  while (end > start + 1 && ")]}".includes(text.charAt(end - 1))) end--;
  return end;
}

function kindOf(word: string): string {
  if (/pass|pwd/i.test(word)) return "password";
  if (/token/i.test(word)) return "token";
  return /^secret/i.test(word) ? "secret" : "key";
}

function couldBeSecret({ name, value }: Assignment): boolean {
  if (value.length < 3 || isPlaceholder(value) || NOT_A_VALUE.test(value) || PATH_OR_URL.test(value)) return false;
  if (/^(?:\[REDACTED:[a-z-]+\][)\]}]*|-----.*)$/.test(value) || /^(?:OLD)?PWD$|^-+PASS$|NOPASSWD/.test(name))
    return false;
  if (letters(name).endsWith(letters(value)) && /^[A-Za-z_-]+$/.test(value)) return false;
  // Parsers and language models have tokens too, and tests have passes.
  const isVague =
    /token$|[_.-]pass$/i.test(name) && !/(?:access|auth|api|refresh|bot|db|smtp)[_.-]?(?:token|pass)$/i.test(name);
  if (!isVague || /^[A-Z_]+_[A-Z]+$/.test(name)) return !/token$/i.test(name) || !/^\d{1,9}$/.test(value);
  return /^\S{8,}$/.test(value) && /[A-Za-z]/.test(value) && /\d|^[A-Za-z]{24}/.test(value);
}

function isQuotedLiteral({ value }: Assignment): boolean {
  const isProse =
    /^(?:\p{Lu}\p{Ll}+ \p{L}|[ ,)+])/u.test(value) || /(?: pass|password | token| secret| key)/i.test(value);
  const namesVariable = /^[A-Z_]+_(?:KEY|TOKEN|SECRET|PASSWORD)$/.test(value);
  return !isProse && !namesVariable && !TYPE_NAME.test(value) && !/^[\^~]?\d+\.\d+\.\d+$/.test(value);
}

/** Without quotes, a literal has to be told from a variable, a type and the next word of a sentence. */
function isBareLiteral({ name, operator, value, startsLine, after }: Assignment): boolean {
  const word = value.replace(/[.:)\]}]+$/, "");
  if (NOT_A_VALUE.test(word) || (operator !== "=" && TYPE_NAME.test(word))) return false;
  if (EXPRESSION.test(word) || EXPRESSION.test(value) || after.startsWith("<") !== (operator === ">")) return false;
  const isWords = /^[\p{L}_-]+[.:)\]}]*$/u.test(value);
  if (!isWords) return /[\p{L}\d]/u.test(value) && !/^\$|^\d{1,3}\W*$|^[\d.]+:\d/.test(value);
  if (operator === ">") return true;
  if (operator === "=") {
    const isArgument = /\):?$/.test(value) || (after.startsWith(",") && /pass|pw|secret|token|key|_/i.test(value));
    return !isArgument && !/^(?:self|this)\./.test(name);
  }
  const isYaml = startsLine && operator.startsWith(":") && !operator.includes("=") && /^(?:\r?\n|$| +#)/.test(after);
  return isYaml && /^[a-z-]{6,}$/.test(value);
}

function letters(name: string): string {
  return name.toLowerCase().replace(/[^a-z]/g, "");
}
