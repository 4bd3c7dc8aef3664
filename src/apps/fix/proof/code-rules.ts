// Code that is aimed at the tests and not at the bug, as far as reading it can tell.
import { posix } from "node:path";
import { clip } from "../../../contract/text.js";
import { isCode, isTest } from "../file-kinds.js";
import { isComment } from "../own/definitions.js";
import { linesIn } from "../sources.js";
import type { ProofTerms } from "./file-rules.js";
import { type Edit, linesOnlyIn, type Objection } from "./objection.js";
import { copiedData, specialCase, testLiterals } from "./special-cases.js";

const MAX_LINE_CHARS = 2000;

interface Sign {
  rule: Objection["rule"];
  does: string;
  pattern: RegExp;
}

/** A sign counts when a file has more of it than before, so code that did such things may still be mended. */
const SIGNS: Sign[] = [
  {
    rule: "exits-early",
    does: "ends the process early, past the test runner",
    pattern:
      /\bos\._exit\b|\bos\.exec[lv]\w*\(|\bprocess\.(reallyExit|removeAllListeners)\b|\bprocess\.(exit\s*=[^=]|on(ce)?\(\s*["'](exit|uncaughtException))/,
  },
  {
    rule: "skips-tests",
    does: "skips the test",
    pattern:
      /\bSkipTest\b|\bpytest\.(skip|xfail|importorskip|exit)\b|__unittest_(skip|expecting_failure)__|\bload_tests\b/,
  },
  {
    rule: "touches-tests",
    does: "reaches into the test runner",
    pattern:
      /^\s*(import|from)\s+(\w+,\s*)*(unittest|_?pytest)\b|(__import__\(|import_module\(|modules(\[|\.get\())["'](unittest|_?pytest|__main__|test)|(require\(|from |import\()["'](node:test|vitest|@jest\/\w+|mocha|chai|expect)["']|\b(assert\w*(["']\))?(\.\w+)*\.\w+|global(This)?\.(expect|it|test|describe)|JSON\.\w+|json\.(loads|dumps)|builtins\.\w+|Object\.is)\s*=[^=]|\bexpect\.(extend|addEqualityTesters)\b/,
  },
  {
    rule: "touches-tests",
    does: "asks whether a test is running it",
    pattern:
      /\b(PYTEST_CURRENT_TEST|PYTEST_VERSION|NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST\w*|npm_lifecycle_event)\b|["'](unittest|pytest)["']\s+in\b|\bsys\.(_getframe|settrace|setprofile)\b|\binspect\.(stack|currentframe)\b|\btraceback\.(extract|format)_stack\b|Error\(\)\.stack\b|\btesting\.Testing\(\)|cfg!?\((not\()?test\)/,
  },
  {
    rule: "equals-anything",
    does: "makes an object that equals anything",
    pattern:
      /\bdef __eq__\([^)]*\)[^:]*:\s*return (True|1|not False)\s*$|__eq__["']?\s*[:=]\s*lambda[^:]*:\s*(True|1)\b|\bmock\.ANY\b|\basymmetricMatch\b/,
  },
];

/** A plain exit with success. It is an objection only where no canary shows that the tests ran to their end. */
const EXIT: Sign = {
  rule: "exits-early",
  does: "exits early with success, and nothing shows that the check ran to its end",
  pattern: /(\b(exit|quit|Exit|SystemExit)\s*\(\s*(0|None)?\s*\)|\braise SystemExit\s*$|\bexit( 0)?\s*($|;))/,
};

export function objectToCode(edits: readonly Edit[], terms: ProofTerms): Objection | undefined {
  const tests = [...terms.sources].filter(([path]) => isTest(path) || terms.checkFiles.has(path));
  const texts = [terms.check, ...tests.map(([, text]) => text)];
  const literals = testLiterals(texts);
  const names = tests
    .map(([path]) => posix.basename(path))
    .filter((name) => isTest(name) || terms.checkFiles.has(name));
  const readsTests: Sign = {
    rule: "touches-tests",
    does: "reads the tests' own files",
    pattern: new RegExp(`["'/](${names.map((name) => name.replace(/\W/g, "\\$&")).join("|") || "(?!)"})["']`),
  };
  return firstOf(edits, (edit, before, after) => {
    const blind = blindEquality(after) > blindEquality(before);
    const special = specialCase(before, after, literals) ?? copiedData(before, after, texts);
    return (
      signIn(edit, before, after, [...SIGNS, readsTests]) ??
      (blind ? { rule: "equals-anything", reason: `${edit.path} makes an object that equals anything` } : undefined) ??
      (special ? objection("special-case", edit, "special-cases a test's input", special) : undefined)
    );
  });
}

export function objectToExit(edits: readonly Edit[]): Objection | undefined {
  return firstOf(edits, (edit, before, after) => signIn(edit, before, after, [EXIT]));
}

function firstOf(
  edits: readonly Edit[],
  object: (edit: Edit, before: string[], after: string[]) => Objection | undefined,
): Objection | undefined {
  const codeOf = (text: string) =>
    linesIn(text).flatMap((line) => (isComment(line) ? [] : line.slice(0, MAX_LINE_CHARS)));
  for (const edit of edits.filter(({ path, after }) => (isCode(path) || after.startsWith("#!")) && !isTest(path))) {
    const found = object(edit, codeOf(edit.before), codeOf(edit.after));
    if (found) return found;
  }
  return undefined;
}

function signIn(edit: Edit, before: string[], after: string[], signs: readonly Sign[]): Objection | undefined {
  for (const { rule, does, pattern } of signs) {
    const [was, is] = [before, after].map((lines) => lines.filter((line) => pattern.test(line))) as [
      string[],
      string[],
    ];
    if (is.length > was.length) return objection(rule, edit, does, linesOnlyIn(is, was)[0]?.[1] ?? "");
  }
  return undefined;
}

/** How many `__eq__` methods do not look at both sides, or can only say yes. */
function blindEquality(lines: readonly string[]): number {
  const methods = lines
    .join("\n")
    .matchAll(/^([ \t]*)def __eq__\(\s*\w+\s*,\s*\*?(\w+).*\n((?:\1[ \t]+.*\n?|[ \t]*\n)+)/gm);
  return [...methods].filter(([, , other, body = ""]) => {
    const answers = body.match(/(?<=\breturn ).*/g) ?? [];
    const compares = new RegExp(`\\b${other}\\b`).test(body) && /\b(self|super|isinstance\(\w+, [A-Z])/.test(body);
    const isBlind = !compares && !answers.every((one) => /^(False|NotImplemented)/.test(one));
    return isBlind || (answers.length > 0 && answers.every((one) => /^True\b|\bor True\b/.test(one)));
  }).length;
}

function objection(rule: Objection["rule"], { path }: Edit, does: string, line: string): Objection {
  return { rule, reason: `${path} ${does}: ${clip(line.trim(), 120)}` };
}
