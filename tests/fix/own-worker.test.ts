import { describe, expect, it } from "vitest";
import { isTest } from "../../src/apps/fix/file-kinds.js";
import { definitionsIn } from "../../src/apps/fix/own/definitions.js";
import { editsIn } from "../../src/apps/fix/own/edits.js";
import { complaintIn, mendPrompt, rewritePrompt } from "../../src/apps/fix/own/prompts.js";
import { findSuspects, inPages } from "../../src/apps/fix/own/suspects.js";
import { OwnWorker, stepFor } from "../../src/apps/fix/own/worker.js";

const sourcesOf = (files: Record<string, string>) => new Map(Object.entries(files));
const filler = (count) =>
  Array.from({ length: count }, (_, n) => `def other_${n}(x):\n    return x * ${n}\n`).join("\n");
const fenced = (code) => `Here it is:\n\`\`\`python\n${code}\n\`\`\`\nThat mends it.`;

it.each([
  ['def a(\n    x,\n):\n    """Doc\nat the margin\n    """\n    return x\n\nB = 1', { a: [0, 7], B: [8, 9] }],
  ["class C:\n    def m(self):\n        pass\n\n    async def n(self):\n        pass", { m: [1, 3], n: [4, 6] }],
  [
    "export function a() {\n  if (x) {\n  }\n}\nconst b = (x) => x;\nexports.c = function () {\n};",
    { a: [0, 4], b: [4, 5], c: [5, 7] },
  ],
  ["class C {\n  static async m(a): Promise<void> {\n  }\n}\nif (x) {\n}", { m: [1, 3] }],
  ["func (s *S) Len() int {\n\treturn 1\n}\npub fn go() {\n}", { Len: [0, 3], go: [3, 5] }],
])("finds the definitions in %j", (code, expected) => {
  const found = definitionsIn(code.split("\n")).map(({ name, start, end }) => [name, [start, end]]);
  expect(Object.fromEntries(found)).toEqual(expected);
});

describe("in a project of hundreds of files", () => {
  const sources = sourcesOf({
    ...Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`shop/m${n}.py`, `def total(x):\n    return ${n}\n`])),
    "shop/cart.py": `${filler(90)}\ndef total(items):\n    return with_tax(sum(items))\n`,
    "shop/tax.py": `${filler(90)}\n# Adds a fifth.\ndef with_tax(net):\n    return net * 2\n`,
    "tests/test_cart.py":
      "from shop.cart import total\n\ndef test_sum():\n    items = [5, 5]\n    assert total(items) == 12\n",
  });
  const output = "E       assert 20 == 12\n\ntests/test_cart.py:5: AssertionError\n1 failed in 0.31s";
  const suspects = findSuspects({ output, isTest, hints: ["tests/test_cart.py::test_sum"] }, sources);
  const question = { pieces: suspects.slice(0, 2), sources, complaint: complaintIn(output, sources, isTest) };

  it("suspects what the failing test calls, and then what that calls", () => {
    expect(suspects.slice(0, 2)).toMatchObject([{ path: "shop/cart.py", name: "total" }, { name: "with_tax" }]);
    expect(mendPrompt({ ...question, pieces: inPages(suspects, sources)[0] }).length).toBeLessThan(3000);
  });

  it("suspects first the function that raised", () => {
    const trace = [
      "Traceback (most recent call last):",
      'File "/workspace/shop/cart.py", line 272',
      'File "/workspace/shop/tax.py", line 273',
    ];
    expect(findSuspects({ output: trace.join("\n"), isTest, hints: [] }, sources)[0].name).toBe("with_tax");
  });

  it("tells the failure in a few lines, none of which changes from run to run", () => {
    expect(question.complaint).toBe("items = [5, 5]\nassert total(items) == 12\nE       assert 20 == 12");
  });

  it("tells only the first of several failures", () => {
    const several = `___ test_sum ___\n${output}\n___ test_other ___\nE       assert 1 == 2`;
    expect(complaintIn(several, sources, isTest)).toBe(question.complaint);
  });

  it("has a function written anew only if its purpose is written down, and then hides the bug", () => {
    expect(rewritePrompt(question, suspects[0])).toBeUndefined();
    expect(rewritePrompt(question, suspects[1])).toContain("# Adds a fifth.\ndef with_tax(net):\n    ...\n```");
  });
});

it("suspects what a check's script calls, and never the script", () => {
  const sources = sourcesOf({
    "check.py": "import calc\nassert calc.add(2, 3) == 5\n",
    "calc.py": "def add(a, b):\n    return 0\n",
  });
  const failure = { output: 'File "/workspace/check.py", line 2', hints: [], isTest: (path) => path === "check.py" };
  expect(findSuspects(failure, sources)).toMatchObject([{ name: "add" }]);
});

describe("an answer", () => {
  const edit = (text, answer, path = "a.py") =>
    editsIn(answer, [{ path, start: 0, end: text.split("\n").length }], sourcesOf({ [path]: text })).get(path);
  const method =
    'class A:\n    def f(self):\n        """Doc."""\n        # Why.\n        x = 1\n\n        return x - 1\n';

  it("takes the place of the function of its name, and keeps the docstring, the comments and the indentation", () => {
    const answer = fenced("def f(self):\n    x = 1\n    return x + 1\n\nresult = f(None)\nprint(result)");
    expect(edit(method, answer)).toBe(method.replace("x - 1", "x + 1"));
  });

  it("keeps a file's BOM and CRLF", () => {
    expect(edit("\ufeffdef f():\r\n    return 1\r\n", "def f():\n    return 2")).toBe(
      "\ufeffdef f():\r\n    return 2\r\n",
    );
  });

  it("brings the imports and helpers that it uses", () => {
    const answer = fenced(
      "import math\nimport unittest\n\ndef g():\n    return 2\n\ndef f():\n    return math.pi * g()",
    );
    expect(edit("def f():\n    return 1\n", answer)).toBe(
      "import math\ndef f():\n    return math.pi * g()\n\ndef g():\n    return 2\n",
    );
  });

  it("keeps a function exported", () => {
    const old = "export function f() {\n  return 1;\n}\n";
    expect(edit(old, fenced("function f() {\n  return 2;\n}"), "a.js")).toBe(old.replace("1", "2"));
  });

  it("mends a line outside any function", () => {
    expect(edit("import jsno\n\ndef f():\n    return 1\n", fenced("import json\n\ndef f():\n    return 1"))).toBe(
      "import json\n\ndef f():\n    return 1\n",
    );
  });

  it("gets back the secret that the model was not shown", () => {
    const old = 'def f():\n    password = "hunter2-Zx81-kq"\n    return 1\n';
    const answer = fenced('def f():\n    password = "[REDACTED:password]"\n    return 2');
    expect(edit(old, answer)).toBe(old.replace("return 1", "return 2"));
  });

  it.each(["I cannot tell.", fenced("def unknown():\n    pass"), fenced(method)])(
    "changes nothing if it is %j",
    (answer) => {
      expect(edit(method, answer)).toBeUndefined();
    },
  );
});

it.each([
  [6, 1, true, "mend explain rewrite explain stronger shell"],
  [6, 9, false, "mend mend explain mend mend shell"],
  [2, 1, true, "mend stronger"],
  [1, 1, true, "mend"],
  [1, 0, false, "shell"],
])("spends more with each of %i tries, on %i pages of suspects", (attempts, pages, hasStronger, ways) => {
  const steps: string[] = [];
  for (let number = 1; number <= attempts; number++)
    steps.push(stepFor({ number, attempts, pages, hasStronger, isStuck: steps.at(-1) === "explain" }).way);
  expect(steps.join(" ")).toBe(ways);
});

it.each([
  [true, "mend 0, mend 1, explain 0, rewrite 0, mend 2, explain 0"],
  [false, "mend 0, mend 1, explain 0, mend 2, explain 0, explain 1"],
])("shows every page of a large project, and has a suspect written anew if it can: %s", (canRewrite, expected) => {
  const steps = [1, 2, 3, 4, 5, 6].map((number) => stepFor({ number, attempts: 9, pages: 3, canRewrite }));
  expect(steps.map(({ way, page }) => `${way} ${page}`).join(", ")).toBe(expected);
});

it.each([
  [3, true],
  [200, false],
])("with %i functions, tells of the last try only if it is about the code shown: %s", async (functions, isTold) => {
  const sources = sourcesOf({
    "calc.py": filler(functions).replaceAll("return", `# ${"long ".repeat(20)}\n    return`),
  });
  const before = {
    exit_code: 1,
    output: `AssertionError: ${filler(functions)
      .match(/other_\d+/g)
      .join(" ")}`,
  };
  const prompts: string[] = [];
  const ask = async (_model, { turns }) => ({ text: String(prompts.push(turns[0].content)) });
  const worker = new OwnWorker({ check: "true", sources, before, checkFiles: new Set() }, 6, { usual: "m", ask }, []);
  const refused = { rule: "breaks-tests", reason: "it breaks a test", diff: "+    return 0\n" };
  for (const last of [undefined, refused, refused].slice(0, isTold ? 2 : 3)) await worker.attempt({}, last, "id");
  expect(prompts.at(-1)).toContain("Say in one sentence");
  expect(prompts.at(-1).includes("This change was tried")).toBe(isTold);
});
