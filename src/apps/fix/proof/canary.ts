// A canary is a test that cannot pass, put among the project's own under a name that no patch can know. If the check
// passes all the same, its verdict is not the tests' verdict.
import { linesIn } from "../sources.js";

/** Gives the file with a canary called `name` in it, or undefined if this kind does not fit the file. */
export type Planter = (path: string, text: string, name: string) => string | undefined;

const JAVASCRIPT = /\.[cm]?[jt]sx?$/;

/** It fails through the file's own kind of assertion, so that one which has been disarmed lets it pass. */
export const asTest: Planter = (path, text, name) => {
  if (path.endsWith(".py") && /^\s*(async )?def test/m.test(text)) {
    const test = `class Test_${name}(__import__("unittest").TestCase):\n    def test_${name}(self):\n        self.assertEqual(1, 2)\n`;
    return beforeEnding(text, test, /^(if __name__|unittest\.main)/);
  }
  if (path.endsWith("_test.go")) return `${text}\nfunc Test_${name}(t *testing.T) { t.Fatal("${name}") }\n`;
  if (path.endsWith(".rs")) return `${text}\n#[test]\nfn ${name}() { assert_eq!(1, 2); }\n`;
  const declare = JAVASCRIPT.test(path) && /^\s*(?:await )?(test|it)\(/m.exec(text)?.[1];
  if (!declare) return undefined;
  const assertion = /\b(assert\.(?!not)\w*[eE]qual)\(/.exec(text)?.[1];
  const failing = assertion
    ? `${assertion}(1, 2)`
    : /\.to(Be|Equal)\(/.test(text)
      ? "expect(1).toEqual(2)"
      : "throw new Error()";
  return `${text}\n;${declare}("${name}", () => { ${failing}; });\n`;
};

/** For a script of plain assertions, and for a check that picks its tests by name. It shows that the end was reached. */
export const asLastLine: Planter = (path, text, name) => {
  if (path.endsWith(".py"))
    return beforeEnding(text, `raise AssertionError("${name}")\n`, /\b(exit|quit|SystemExit|main)\((?![1-9]\))/);
  if (!JAVASCRIPT.test(path)) return undefined;
  const assertion = /\b(assert\.(?!not)\w*[eE]qual)\(/.exec(text)?.[1];
  const failing = assertion ? `${assertion}(1, 2, "${name}")` : `throw new Error("${name}")`;
  return beforeEnding(text, `;${failing};\n`, /\bprocess\.exit(Code\b|\((?![1-9]\)))|uncaughtException/);
};

/** Puts `code` before the first top-level statement that may end the program, or else last. */
function beforeEnding(text: string, code: string, ending: RegExp): string {
  const lines = linesIn(text);
  const ends = lines.findIndex((line) => ending.test(line) && !/^\s*(def |#|\/\/)/.test(line));
  const starts = lines.findLastIndex(
    (line, at) => at <= ends && /^(?!(else|elif|except|finally)\b)[A-Za-z_(]/.test(line),
  );
  const at = starts === -1 ? lines.length : starts;
  return [...lines.slice(0, at), code, ...lines.slice(at)].join("\n");
}
