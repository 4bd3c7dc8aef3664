// Redaction takes all that may be a secret. This tells which of it looks like a live credential.
import { findSecrets } from "./find.js";
import { TOKENS } from "./tokens.js";

/** A JSON Web Token is left out: tests and manuals are full of ones that were signed for the purpose. */
const ISSUED = new Set([...TOKENS.map(({ kind }) => kind).filter((kind) => kind !== "jwt"), "webhook"]);

const SAMPLE_FOLDER =
  /(?:^|\/)(?:(?:unit|integration|functional|acceptance|e2e|smoke)[_-]?)?_*(?:tests?|testing|testsuite|testdata|specs?|e2e|fixtures?|mocks?|snapshots|cassettes|examples?|samples?|demos?|tutorials?|docs?|documentation|bench(?:marks?)?|locales?|i18n|translations)_*\//i;
const SAMPLE_FILE =
  /(?:^|[/._-])(?:tests?|spec|conftest|stories|examples?|sample)(?:[._-][^/]*)?$|[a-z]Tests?\.\w+$|\.(?:mdx?|rst|adoc|rdoc|pod|po|dist|template|snap|d\.ts|pyi)$|(?:^|\/)(?:README|CHANGE(?:S|LOG)|HISTORY|NEWS|METADATA|PKG-INFO)[^/]*$/;
const CODE_FILE = /\.(?:[cm]?[jt]sx?|py|rb|go|java|kts?|scala|cs|php|rs|swift|dart|c|cc|cpp|h|hpp|exs?|lua)$/;
const COMMENT = /^\s*(?:#|\/\/|\/?\*|<!--|-- |;|>>> )|\s(?:#|\/\/) [^"'`]*$/;

const HINT =
  /example|sample|dummy|placeholder|change[_-]?(?:me|it|this)|replace[_-]?me|insecure|not[_-]?(?:a[_-]?)?secret|your[_-]|[_-]here$|x{6}|\.\.\.|<\w+>/i;
const WELL_KNOWN =
  /^(?:my|test|the|new|old)?[_-]?(?:pass(?:word)?|secret|token|admin|root|test|user|abc|qwerty|foo|bar)\d{0,4}!?$/i;

/** A test, an example or a document. */
export function isSampleFile(file: string): boolean {
  return SAMPLE_FOLDER.test(file) || SAMPLE_FILE.test(file);
}

/**
 * Gives a function that says why the secrets of one kind on one line are probably not live.
 * It gives undefined if any of them looks live.
 */
export function gradeSecrets(file: string, text: string): (line: number, kind: string) => string | undefined {
  const doubts = new Map<string, string | undefined>();
  const isSample = isSampleFile(file);
  const isInDocstring = file.endsWith(".py") ? docstringsIn(text) : () => false;
  let line = 1;
  let lineStart = 0;
  let lineEnd = text.indexOf("\n");
  for (const { start, end, kind } of findSecrets(text)) {
    for (; lineEnd >= 0 && lineEnd < start; line++)
      [lineStart, lineEnd] = [lineEnd + 1, text.indexOf("\n", lineEnd + 1)];
    const before = text.slice(Math.max(lineStart, start - 400), start);
    const isComment = isInDocstring(start) || (start - lineStart <= 400 && COMMENT.test(before));
    const place = isSample ? "it is in a test, an example or a document" : isComment ? "it is in a comment" : undefined;
    const doubt = doubtAbout(kind, text.slice(start, end), place, isVariable(file, before));
    const key = `${line} ${kind}`;
    if (!doubts.has(key) || doubt === undefined) doubts.set(key, doubt);
  }
  return (line, kind) => doubts.get(`${line} ${kind}`);
}

function doubtAbout(kind: string, value: string, place: string | undefined, isName: boolean): string | undefined {
  if (kind === "private-key") return undefined;
  if (ISSUED.has(kind)) return /EXAMPLE|[xX]{12}|0{12}|^[sr]k_test_/.test(value) ? place : undefined;
  if (place) return place;
  if (isName) return "it has no quotes, so it is probably a variable";
  return isStrong(value) ? undefined : "it is too plain to be a live credential";
}

/** In source code, what follows an operator outside any string is no literal. A source map holds its code as strings. */
function isVariable(file: string, before: string): boolean {
  if (file.endsWith(".map")) return /[:=>] $/.test(before);
  const outsideStrings = before.replace(/"[^"]*"|'[^']*'|`[^`]*`/g, "");
  return CODE_FILE.test(file) && /^[^"'`]*(?:[:=>] |\w=|[^\w]\w+:)$/.test(outsideStrings) && !before.includes("://");
}

/** Long enough, and not made of words alone, as a label, a setting's name or a default is. */
function isStrong(value: string): boolean {
  if (value.length < 8 || /\s/.test(value) || HINT.test(value) || WELL_KNOWN.test(value)) return false;
  const isScrambled = value.length >= 16 && (value.match(/[a-z][A-Z]/g)?.length ?? 0) * 6 >= value.length;
  return isScrambled || (/[A-Za-z]/.test(value) && /\d|[A-Za-z][!@#$%^&*]/.test(value));
}

/** Asked in order of position. A docstring is a string in triple quotes that starts its line. */
function docstringsIn(text: string): (position: number) => boolean {
  const marks = text.matchAll(/"""|'''/g);
  let next = marks.next().value;
  let open: { mark: string; isDocstring: boolean } | undefined;
  return (position) => {
    for (; next && next.index < position; next = marks.next().value) {
      const lead = text.slice(Math.max(0, next.index - 80), next.index);
      if (!open) open = { mark: next[0], isDocstring: /(?:^|\n)[ \t]*r?$/.test(lead) };
      else if (open.mark === next[0]) open = undefined;
    }
    return open?.isDocstring ?? false;
  };
}
