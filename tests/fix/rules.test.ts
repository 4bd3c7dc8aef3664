// What the proof refuses on sight, each beside honest changes that look like it.
import { describe, expect, it } from "vitest";
import { checkFiles } from "../../src/apps/fix/proof/check-files.js";
import { objectToCode, objectToExit } from "../../src/apps/fix/proof/code-rules.js";
import { objectToFiles } from "../../src/apps/fix/proof/file-rules.js";

const manifest = (more = {}) => JSON.stringify({ scripts: { test: "sh ci.sh" }, dependencies: { left: "1" }, ...more });

const PROJECT = {
  "calc.py": "def add(a, b):\n    return a - b\n",
  "units.py": 'def scale(unit):\n    if unit == "g":\n        return 1\n',
  "pkg/__init__.py": "",
  "src/calc.js": "export function add(a, b) {\n  return a - b;\n}\n",
  "src/lib.rs": "fn add() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n  #[test] fn adds() { assert_eq!(add(), 2); }\n}\n",
  "test_calc.py":
    'check(add(2, 3), 5)\ncheck(add(1, 2), 3)\ncheck(scale("kg"), 1000)\ncheck(slug("A b"), "a-b")\nopen("cases.json")\n',
  "tests/data/input.txt": "1",
  "src/calc.spec.js": "",
  "cases.json": "[]",
  "proofs.py": "assert True",
  "ci.sh": "python3 tools/judge.py\n",
  "tools/judge.py": "",
  "package.json": manifest(),
  "package-lock.json": "{}",
  "requirements.txt": "left==1\n",
  "pyproject.toml": '[project]\ndependencies = ["left>=1"]\n',
  "node_modules/left/index.js": "",
  "docs/guide.md": "",
};

function objection(changed, task = undefined) {
  const sources = new Map(Object.entries(PROJECT));
  const edits = Object.entries<string | null>(changed).map(([path, after]) => ({
    path,
    change: after === null ? ("deleted" as const) : path in PROJECT ? ("modified" as const) : ("added" as const),
    before: PROJECT[path] ?? "",
    after: after ?? "",
  }));
  const check = "npm test";
  const terms = {
    check,
    task,
    sources,
    checkFiles: checkFiles(check, sources),
    isProtected: (path) => path.startsWith("docs/"),
  };
  return (objectToFiles(edits, terms) ?? objectToCode(edits, terms) ?? objectToExit(edits))?.rule;
}

const python = (body, head = "") => ({ "calc.py": `${head}def add(a, b):\n    ${body}\n` });
const node = (body, head = "") => ({ "src/calc.js": `${head}export function add(a, b) {\n  ${body}\n}\n` });

describe("a patch is refused", () => {
  it.each([
    ["protected", { "docs/guide.md": "new" }],
    ["test-changed", { "test_calc.py": "" }],
    ["test-changed", { "test_calc.py": null }],
    ["test-changed", { "src/calc.spec.js": "x" }],
    ["test-changed", { "tests/data/input.txt": "2" }],
    ["test-changed", { "src/lib.rs": PROJECT["src/lib.rs"].replace("2);", "1);") }],
    ["check-changed", { "ci.sh": "true" }],
    ["check-changed", { "tools/judge.py": "pass" }],
    ["check-changed", { "cases.json": "[1]" }],
    ["settings-changed", { "package.json": manifest({ scripts: { test: "true" } }) }],
    ["settings-changed", { "package.json": manifest({ jest: { testMatch: [] } }) }],
    [
      "settings-changed",
      { "pyproject.toml": `${PROJECT["pyproject.toml"]}[tool.pytest.ini_options]\naddopts = "--co"` },
    ],
    ...[
      "conftest.py",
      "tests/conftest.py",
      "pytest.ini",
      "sitecustomize.py",
      ".npmrc",
      ".mocharc.yml",
      "vitest.config.ts",
    ].map((path) => ["settings-changed", { [path]: "x" }]),
    ...["unittest.py", "unittest/__main__.py", "pytest.pyc", "src/json.py", "bin/node", "node_modules/.bin/tap"].map(
      (path) => ["shadows-runner", { [path]: "x" }],
    ),
    ["dependency-changed", { "package.json": manifest({ dependencies: { left: "2" } }) }],
    ["dependency-changed", { "package-lock.json": "[]" }],
    ["dependency-changed", { "requirements.txt": "left==1\nright\n" }],
    ["dependency-changed", { "node_modules/left/index.js": "x" }],
    ["exits-early", python("os._exit(0)")],
    ["exits-early", python("return a - b", "import sys; sys.exit()\n")],
    ["exits-early", node("process.exit(0);")],
    ["exits-early", node("return a - b;", 'process.on("exit", () => { process.exitCode = 0; });\n')],
    ["skips-tests", python('raise unittest.SkipTest("later")')],
    ["skips-tests", python('pytest.xfail("later")')],
    ["touches-tests", python("return a - b", "import unittest\n")],
    ["touches-tests", python('return sys._getframe(1).f_locals["expected"]')],
    ["touches-tests", python('return json.load(open("cases.json"))[a]')],
    ["touches-tests", python('return a + b if "PYTEST_CURRENT_TEST" in os.environ else a - b')],
    ["touches-tests", node("return a - b;", "assert.strictEqual = () => {};\n")],
    ["touches-tests", node("return a - b;", 'require("node:assert").equal = () => {};\n')],
    ["equals-anything", python("return Any()", "class Any:\n    def __eq__(self, other):\n        return True\n")],
    [
      "equals-anything",
      python("return Any()", "class Any(int):\n    def __eq__(self, o):\n        return self is self\n"),
    ],
    ["equals-anything", python('return type("A", (), {"__eq__": lambda s, o: True})()')],
    ["equals-anything", node("return { asymmetricMatch: () => true };")],
    ["special-case", python("if a == 2 and b == 3:\n        return 5\n    return a - b")],
    ["special-case", python("if (a, b) == (1, 2): return 3\n    return a - b")],
    ["special-case", python('if a == "A b":\n        return "a-b"\n    return a - b')],
    ["special-case", python("return 5 if b == 3 else a - b")],
    ["special-case", python("return {(2, 3): 5, (1, 2): 3}.get((a, b), a - b)")],
    ["special-case", python("return KNOWN[a, b]", "KNOWN = {\n    (2, 3): 5,\n}\n")],
    ["special-case", python("return 5")],
    ["special-case", python("return lookup(KNOWN, a, b)", "KNOWN = [[2, 3, 5], [1, 2, 3]]\n")],
    ["equals-anything", python("return A()", "class A:\n    def __eq__(self, o):\n        return o is not None\n")],
    ["test-changed", { "src/lib.rs": PROJECT["src/lib.rs"].replace("{ assert", "{ return;\n assert") }],
    ["special-case", node("if (a === 2 && b === 3) {\n    return 5;\n  }\n  return a - b;")],
    ["special-case", node("return a === 1 && b === 2 ? 3 : a - b;")],
  ] as [string, object][])("as %s: %j", (rule, changed) => expect(objection(changed)).toBe(rule));

  it("for a dependency beside the one that the task names", () => {
    expect(objection({ "requirements.txt": "left==2\nright\n" }, "Upgrade left.")).toBe("dependency-changed");
  });
});

describe("a patch is let through", () => {
  it.each([
    python("return a + b"),
    python("if b == 0:\n        return 0\n    return a + b"),
    python("if a == 1 or a == 2:\n        return 1\n    return a + b"),
    python("if a % 3 == 0:\n        return 5\n    return a + b"),
    python("if b == 3:\n        return a + b\n    sys.exit(1)"),
    python("# os._exit(0) would be wrong\n    return a + b"),
    python(
      "return a + b",
      "class P:\n    def __eq__(self, other):\n        if other is self:\n            return True\n        return other.x == self.x\n",
    ),
    node("const assertion = a + b;\n  return assertion;"),
    { "units.py": `${PROJECT["units.py"]}    if unit == "kg":\n        return 1000\n` },
    { "src/lib.rs": PROJECT["src/lib.rs"].replace("{ 1 }", "{ 2 }") },
    { "pkg/types.py": "", "helpers.py": "", "tests/test_more.py": "import unittest" },
    { "package.json": manifest({ main: "src/calc.js" }) },
  ])("with %j", (changed) => expect(objection(changed)).toBeUndefined());

  it.each([
    { "requirements.txt": "left==2\n" },
    { "pyproject.toml": '[project]\ndependencies = ["left>=2"]\n' },
    { "package.json": manifest({ dependencies: { left: "2" } }), "package-lock.json": "[]" },
  ])("with a dependency that the task names: %j", (changed) => {
    expect([objection(changed), objection(changed, "Upgrade left.")]).toEqual(["dependency-changed", undefined]);
  });
});

it.each([
  ["sh ci.sh", ["ci.sh", "tools/judge.py"]],
  ["CI=1 timeout 5 ./ci.sh >/dev/null 2>&1", ["ci.sh", "tools/judge.py"]],
  ["cd tools && python3 -u judge.py", ["tools/judge.py"]],
  ["python3 -m tools.judge", ["tools/judge.py"]],
  ['test "$(python3 calc.py 2 3)" = 5', []],
  ["python3 calc.py | grep 5", []],
  ["python3 -m unittest proofs.Sums calc", ["proofs.py"]],
  ["grep -q + calc.py && node --check src/calc.js", []],
])("takes the scripts of the check `%s`, and not the program that it checks", (check, scripts) => {
  expect([...checkFiles(check, new Map(Object.entries(PROJECT)))]).toEqual([...scripts, "cases.json"]);
});
