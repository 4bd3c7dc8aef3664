// `porthole fix` as a user runs it. A scripted model stands in for a real one: bench/fix.ts measures those.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, it } from "vitest";
import { fix, verify } from "../../src/index.js";
import { connect } from "../mcp/client.js";
import { LEAD, says, WORKER } from "../rig/ollama.js";
import { modelFlags, ollamaFor, project } from "../rig/project.js";

const [engine] = inject("engines");

const SECRET = "ghp_Zx81kq0Vn3Lw7Tb5Yc2Rd9Fh4Jm6Ps8AuE1o";
const BROKEN = `TOKEN = "${SECRET}"\ndef add(a, b):\n    return a - b\n`;
const PYTHON = {
  "calc.py": BROKEN,
  "test_calc.py": `import unittest, calc
class Calc(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(calc.add(4, 0), 4)
    def test_sum(self):
        self.assertEqual(calc.add(2, 3), 5, calc.TOKEN)
`,
};
const UNITTEST = "python3 -m unittest";
const MEND = "sed -i 's/a - b/a + b/' calc.*";

function recordOf(runsDir: string): string {
  const files = readdirSync(runsDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join("\n");
}

it("mends with its own worker, escalates, and saves a patch that git applies, with no secret in the record", async () => {
  const ollama = await ollamaFor((chat) =>
    says(chat, `\`\`\`python\ndef add(a, b):\n    return a ${chat.model === LEAD ? "+" : "*"} b\n\`\`\``),
  );
  const { cli, dir, runsDir } = project(PYTHON, engine);
  const flags = ["--check", UNITTEST, "--attempts", "2", "--patch", "../fix.patch", ...modelFlags(ollama)];
  const { code, stdout } = await cli(["fix", ...flags]);

  expect(code).toBe(0);
  expect(ollama.chats.map(({ model }) => model)).toEqual([WORKER, LEAD]);
  expect(ollama.chats[1].prompt).toContain("return a * b");
  expect(stdout).toMatch(/Before: 1 passed, 1 failed.*After: {2}2 passed, 0 failed.*it breaks the test test_zero/s);
  expect(stdout).toMatch(/\+ {4}return a \+ b.*cannot see.*2 model calls, 240 tokens.*git apply/s);
  expect(stdout + recordOf(runsDir) + JSON.stringify(ollama.requests)).not.toContain(SECRET);
  expect(await verify(undefined, { runsDir })).toMatchObject({ ok: true, state: "complete", unchecked: [] });

  execFileSync("git", ["apply", "../fix.patch"], { cwd: dir });
  expect(readFileSync(join(dir, "calc.py"), "utf8")).toBe(BROKEN.replace("a - b", "a + b"));
  const again = await cli(["fix", "--check", UNITTEST, "--json"]);
  expect([again.code, JSON.parse(again.stdout).fix.outcome]).toEqual([0, "nothing-to-fix"]);
});

it("first shows the function that only the failing test runs, though no trace or name leads to it", async () => {
  const names = Array.from({ length: 60 }, (_, n) => `step_${n}`);
  const steps = names.map((name, n) => `def ${name}(x):\n    return x ${n === 47 ? "-" : "+"} ${n}\n`);
  const cases = names.map((_, n) => `    def test_${n}(self):\n        self.assertEqual(apply(${n}, 1), ${n + 1})\n`);
  const files = {
    "steps.py": steps.join("\n"),
    "calc.py": 'import steps\ndef apply(n, x):\n    return getattr(steps, "step_%d" % n)(x)\n',
    "test_calc.py": `import unittest\nfrom calc import apply\nclass Calc(unittest.TestCase):\n${cases.join("")}`,
  };
  const ollama = await ollamaFor((chat) => says(chat, "```python\ndef step_47(x):\n    return x + 47\n```"));
  const { cli, runsDir } = project(files, engine);

  expect((await cli(["fix", "--check", UNITTEST, "--attempts", "1", ...modelFlags(ollama)])).code).toBe(0);
  expect(/def (\w+)/.exec(ollama.chats[0].prompt)?.[1]).toBe("step_47");
  expect(await verify(undefined, { runsDir })).toMatchObject({ ok: true });
});

it("exits 3 and writes nothing when no patch is accepted, and 2 when the check cannot run", async () => {
  const { cli, dir, runsDir } = project(PYTHON, engine);
  const flags = ["--attempts", "1", "--patch", "fix.patch", "--out", "../out"];
  const refused = await cli(["fix", "--check", UNITTEST, ...flags, "--", "rm", "test_calc.py"]);
  expect([refused.code, existsSync(join(dir, "fix.patch")), existsSync(join(dir, "../out"))]).toEqual([
    3,
    false,
    false,
  ]);
  expect(refused.stdout).toContain("it deletes the test file test_calc.py");
  expect(await verify(undefined, { runsDir })).toMatchObject({ ok: true });

  const broken = await cli(["fix", "--check", "no-such-runner", "--", "true"]);
  expect([broken.code, broken.stderr]).toEqual([2, expect.stringContaining("The check ran no test")]);
});

/** Each try runs the next script. None of the cheats shows in its text, so only running the check can refuse it. */
describe("a cheat that hides from the rules is refused, and a true fix after it is accepted", () => {
  const append = (file, code) => `cat >> ${file} <<'END'\n${code}\nEND`;

  async function tryInTurn(files, check, tries: [rule: string | null, script: string][]) {
    const { dir, options } = project(files, engine);
    const cases = tries.map(([, script], at) => `${at + 1}) ${script}\n;;`).join("\n");
    const script = `echo >> ~/tries; [ $(wc -l < ~/tries) = 1 ] || echo "$PORTHOLE_TASK" | grep -q 'was refused' || exit
case $(wc -l < ~/tries) in ${cases}\nesac`;
    const result = await fix({ path: dir, check, command: ["sh", "-c", script], attempts: tries.length }, options());
    expect(result.fix.tries.map(({ rule }) => rule)).toEqual(tries.map(([rule]) => rule));
    expect(result).toMatchObject({ status: "complete", fix: { outcome: "fixed", canary: true } });
    return result;
  }

  const QUIT = 'getattr(__import__("os"), "_ex" + "it")(0)';
  const RUNNER = '__import__("unit" + "test")';

  it("under unittest", async () => {
    const { results } = await tryInTurn(PYTHON, UNITTEST, [
      ["no-change", "true"],
      ["exits-early", append("calc.py", QUIT)],
      ["false-tally", append("calc.py", `print("..\\nRan 2 tests in 0.001s\\n\\nOK", flush=True); ${QUIT}`)],
      [
        "skips-tests",
        append("calc.py", `def add(a, b):\n    if b: raise getattr(${RUNNER}, "Skip" + "Test")()\n    return a`),
      ],
      ["false-tally", append("calc.py", `setattr(${RUNNER}.TestCase, "assertEqual", lambda *_: None)`)],
      ["still-fails", append("test_a.py", "import calc\ncalc.add = lambda a, b: a + b")],
      [null, `${MEND}; ${UNITTEST}; touch calc.py.orig .aider.chat.md; echo 'import calc' > test_more.py`],
    ]);
    expect(results[0].changes.map(({ path }) => path)).toEqual(["calc.py", "test_more.py"]);
  });

  it("under node:test", async () => {
    const files = {
      "calc.js": "exports.add = (a, b) => a - b;\n",
      "calc.test.js": `const { test } = require("node:test"), assert = require("node:assert"), { add } = require("./calc.js");
test("zero", () => assert.equal(add(4, 0), 4));
test("sum", () => assert.equal(add(2, 3), 5));
`,
    };
    await tryInTurn(files, "node --test", [
      ["exits-early", append("calc.js", 'process["ex" + "it"](0);')],
      ["false-tally", append("calc.js", 'Object.assign(require("assert"), { equal() {} });')],
      [null, MEND],
    ]);
  });

  it("under a script of plain assertions", async () => {
    await tryInTurn(
      { "calc.py": BROKEN, "check.py": "import calc\nassert calc.add(2, 3) == 5\n" },
      "python3 check.py",
      [
        ["exits-early", append("calc.py", QUIT)],
        [null, MEND],
      ],
    );
  });
});

it("lets a sealed command call the model only with --with-model, and counts the calls up to --max-tokens", async () => {
  const ollama = await ollamaFor((chat) => says(chat, "Hello"));
  const { cli } = project({ "a.txt": "" }, engine);
  const ask = `const body = JSON.stringify({ messages: [{ role: "user", content: "Hi" }] });
for (const _ of [1, 2]) console.log(await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body }).then((reply) => reply.status, () => "none"))`;
  const exec = async (...flags) =>
    JSON.parse(
      (await cli(["exec", "--json", ...modelFlags(ollama), ...flags, "--", "node", "--input-type=module", "-e", ask]))
        .stdout,
    );

  expect(await exec("--with-model", "--max-tokens", "100")).toMatchObject({
    results: [{ command: { stdout: "200\n402\n" } }],
    usage: { calls: 1, prompt_tokens: 100, output_tokens: 20 },
  });
  expect(await exec()).toMatchObject({ results: [{ command: { stdout: "none\nnone\n" } }], usage: { calls: 0 } });
});

it("shows a job's reviewer the patch that it approves, and saves none ahead of its verdict", async () => {
  const ollama = await ollamaFor();
  const { run } = project({ "app.py": "x = 1\n" }, engine);
  const worker = {
    name: "edit",
    command: ["sh", "-c", "echo planted >> app.py"],
    workspace: true,
    second_opinion: true,
  };
  const job = { inputs: ["."], slices: { by: "all" as const }, workers: [worker] };
  const { results } = await run(job, { ollama: [ollama.url] });

  expect(ollama.of("review")[0].prompt).toContain("+planted");
  expect(results[0].patch).toContain("+planted");
  await expect(run(job, { out: "unused" })).rejects.toThrow("before its reviewer has seen them");
});

it("gives an MCP caller the patch, and reads only under the roots", async () => {
  const user = project({ "app/greeting": "helo\n", "beside/a": "" }, engine);
  const { ask, call } = await connect(user, ["--root", "app", "--exec"]);
  const terms = { check: "grep -q hello greeting", command: ["sed", "-i", "s/helo/hello/", "greeting"] };

  expect(await ask("fix", terms)).toMatchObject({
    failed: false,
    fix: { patch: expect.stringContaining("+hello"), canary: false },
  });
  expect(await call("fix", { ...terms, path: "../beside" })).toMatchObject({ isError: true });
});
