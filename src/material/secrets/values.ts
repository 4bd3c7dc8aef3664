/** A value as it stands in a text. */
export interface Value {
  start: number;
  /** Of a bare value, only the start, so that refusing one takes a bounded time. */
  value: string;
  /** Empty for a bare value. */
  quote: string;
  readToEnd(): number;
}

/** A quotation mark as it looks after any number of trips through JSON, CSV, SQL, HTML, a URL or a server's log. */
export const QUOTE: RegExp =
  /(?:\\{0,15}"){1,4}|(?:\\{0,15}'){1,4}|\\{1,8}(?:u00|x)2[27]|&(?:amp;)?(?:quot|apos|#0?3[49]|#x2[27]);|%(?:25)?2[27]/;

const MAX_QUOTED_CHARS = 8192;
const OPENING = new RegExp(String.raw`(?:[bruEN]|@(?="))?('"'"'|'\\''|${QUOTE.source})`, "y");
const BARE_START =
  /(?:\\{0,15}["']){0,2}([^\s"'`,;&<\\\p{Cc}](?:[^\s"'`,;&<\\\p{Cc}]|&(?![\w.-]{1,40}=|&|#?\w{2,4};)){0,127})/duy;
const BARE_REST = /[^\s"'`,;&<\\\p{Cc}]*/uy;

export function valueAt(text: string, index: number): Value | undefined {
  return quotedAt(text, index) ?? bareAt(text, index);
}

function quotedAt(text: string, index: number): Value | undefined {
  OPENING.lastIndex = index;
  const quote = OPENING.exec(text)?.[1];
  if (quote === undefined) return undefined;
  const start = OPENING.lastIndex;
  const rest = text.slice(start, start + MAX_QUOTED_CHARS);
  // Two marks before a comma or a space are an empty string, and not one mark that was doubled.
  if (/^(\\*["'])\1/.test(quote) && /^(?:[\s,;)\]}]|$)/.test(rest))
    return { start, value: "", quote, readToEnd: () => start };
  let length = rest.indexOf(quote);
  while (length >= 0 && isEscaped(rest, length, quote)) {
    length = rest.indexOf(quote, length + quote.length * (rest.startsWith(quote + quote, length) ? 2 : 1));
  }
  const value = rest.slice(0, length);
  return length < 0 || value.includes("\n") ? undefined : { start, value, quote, readToEnd: () => start + length };
}

/** A mark inside a string has a backslash before it or, as in SQL, is written twice. */
function isEscaped(text: string, at: number, quote: string): boolean {
  if (quote === "'") return /^''\w/.test(text.slice(at, at + 3));
  let backslashes = 0;
  while (text[at - 1 - backslashes] === "\\") backslashes++;
  return quote.endsWith('"') && Math.floor(backslashes / quote.length) % 2 === 1;
}

/** A quoted value that never ends, as on a line that was cut, is read as a bare one. */
function bareAt(text: string, index: number): Value | undefined {
  BARE_START.lastIndex = index;
  const [start, judgedTo] = BARE_START.exec(text)?.indices?.[1] ?? [];
  if (start === undefined || judgedTo === undefined) return undefined;
  const readToEnd = () => {
    BARE_REST.lastIndex = judgedTo;
    let end = judgedTo + (BARE_REST.exec(text)?.[0].length ?? 0);
    while (end > start + 1 && ")]}".includes(text.charAt(end - 1))) end--;
    return end;
  };
  return { start, value: text.slice(start, judgedTo), quote: "", readToEnd };
}

/** Stands where a secret would: nothing, a variable, a template, a command's output, a mask, a hint or our marker. */
export function isPlaceholder(value: string): boolean {
  return (
    /^(?:|\$[A-Za-z_][\w:]*|\$\d|%\w+%|%[sdvq]|%\(\w+\)s|[*xX•.#_?-]+|<[^<>]*>|\{[\w.![\]]*\})$/.test(value) ||
    /^(?:(?:your|YOUR)[_-][A-Za-z_-]+|\[REDACTED:[a-z-]+\][)\]}]*)$|\$[{(]|#\{|\{\{|<%/.test(value)
  );
}

/** A word that says something about a secret: its state, its type or its absence. */
export function isKeyword(value: string): boolean {
  return /^(?:true|false|yes|no|on|off|null|nil|none|undefined|empty|unset|required|optional|missing|invalid|expired|read|write|inherit|include|hidden|masked|\[?(?:redacted|filtered)\]?|string|number|boolean|unknown|object|[a-z]*(?:int|float|base|utf|latin|sha|bytes)\d{1,3}[a-z]*|[iuf]\d\d)$/i.test(
    value,
  );
}

/** A sentence, or the code between two strings that was taken for a string itself. */
export function isProse(value: string): boolean {
  return /^(?:\p{Lu}\p{Ll}+ \p{L}|[ ,)+])/u.test(value) || /(?: pass|password | token| secret| key)/i.test(value);
}

export function isPathOrUrl(value: string): boolean {
  return /^(?:(?:~|\.{0,2})\/[a-z_.-]+(?:\/|$)|[A-Z]:(?:\\|$)|(?:https?|op|file|vault):\/\/|arn:)/.test(value);
}

/** A call, an index, a member or an operator. */
export function isExpression(value: string): boolean {
  return (
    /^[$%{[(*&!@|>:-](?!2[aby]\$)[\w.{([]*(?:$|[({[\]})])|^[\w$.:>?!-]+[([{]/.test(value) ||
    /^[A-Za-z_$][\w$]*(?:(?:[?!]?\.|->|::)[A-Za-z_$][\w$]{0,30})+[)\]}!]*$/.test(value)
  );
}

/** Has letters, and a digit or a sign that no word has. That tells a password from the next word of a sentence. */
export function isUnlikeWords(value: string): boolean {
  return value.length >= 6 && /\p{L}/u.test(value) && /\d|[!@#$%^&*+~]./.test(value) && !/\s/.test(value);
}

/** Made as a password policy asks. That is enough to take it where the place alone would not be. */
export function isMixed(value: string): boolean {
  return /^[^\s/:=]{8,}$/.test(value) && /[A-Z]/.test(value) && /[a-z]/.test(value) && /\d/.test(value);
}
