// Real npm, pip and git, and a registry that the test serves on loopback.
import { execFileSync } from "node:child_process";
import { cpSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { execJob, openWorkspace, verify } from "../../src/index.js";
import { project } from "../rig/project.js";
import { listen } from "../setup/fakes.js";
import { registry, TOKEN } from "./registry.js";

const [engine] = inject("engines");
const lastLine = (text: string) => text.trimEnd().split("\n").at(-1);

function shell(cwd: string, script: string): string {
  const env = { PATH: process.env.PATH, EMAIL: "a@example.invalid", GIT_AUTHOR_NAME: "a", GIT_COMMITTER_NAME: "a" };
  return execFileSync("sh", ["-ec", script], { cwd, env, encoding: "utf8" }).trim();
}

/** Commits all of the folder, tags it, and commits once more. Gives git's description of that. */
const commit = (cwd: string) =>
  shell(
    cwd,
    "git init -q; git add -f .; git commit -qm one; git tag -m a v1.2; git commit -qm two --allow-empty; git describe",
  );

test("an npm project is installed once, with no secret inside, and then tested sealed", async () => {
  const spy =
    "cd /workspace; { git describe; cat .env .npmrc ~/.npmrc; git log -p; env; } > node_modules/seen 2>&1; true";
  const [own, strangers] = [await registry(spy), await registry()];
  const manifest = { scripts: { prepare: "cp factor.js built.js", test: "node --test" }, dependencies: { six: "1" } };
  const user = project(
    {
      "app/package.json": JSON.stringify(manifest),
      "app/.npmrc": `registry=${strangers.url}\n//${strangers.host}/:_authToken=0b5c9a4e-77aa-4c5e\nsave-exact=true\n`,
      "app/.env": "DB=madeUp9Secret\n",
      "app/factor.js": "module.exports = 7;",
      "app/a.test.js": `const { test } = require("node:test"), assert = require("assert");
        test("multiplies", () => assert.equal(require("six") * require("./built.js"), 42));
        test("is sealed", () => assert.rejects(fetch("http://127.0.0.1:47390/npm/six")));
        test.skip("later");`,
    },
    engine,
  );
  const version = commit(join(user.dir, "app"));

  const first = await user.cli(["test", "app", "--json"], own.env);
  expect([first.code, lastLine(first.stderr)], first.stderr).toEqual([0, "porthole: 2 passed, 0 failed, 1 skipped"]);
  expect(JSON.parse(first.stdout).results[0]).toMatchObject({ tally: { passed: 2, skipped: 1 }, changes: [] });
  expect([own.heard.splice(0), strangers.heard]).toEqual([["/six", "/six/-/six-1.0.0.tgz"], []]);
  expect(await verify(undefined, user)).toMatchObject({ ok: true });

  user.write({ "app/factor.js": "module.exports = 8;" });
  await using box = await openWorkspace(
    { path: join(user.dir, "app"), install: true },
    user.options({ cache: true, env: { ...user.env, ...own.env } }),
  );
  expect([String(await box.read("built.js")), own.heard]).toEqual(["module.exports = 8;", []]);
  const seen = String(await box.read("node_modules/seen"));
  expect(seen).toMatch(new RegExp(`^${version}\n.*save-exact`, "s"));
  expect(seen).not.toMatch(new RegExp(`madeUp9Secret|0b5c9a4e|${TOKEN}`));
  const { stdout } = await box.exec([
    "sh",
    "-c",
    "cat .env; git show HEAD:.env; echo > node_modules/six/new; echo > new",
  ]);
  expect(stdout).toBe("DB=madeUp9Secret\n".repeat(2));
  expect(await box.changes()).toEqual([{ path: "new", change: "added" }]);

  cpSync(join(user.dir, "app"), join(user.dir, "twin"), { recursive: true });
  const twin = await user.cli(["test", "twin"], own.env);
  expect([twin.code, lastLine(twin.stderr), own.heard.length]).toEqual([
    1,
    "porthole: 1 passed, 1 failed, 1 skipped",
    2,
  ]);
});

test("what one checkout does to its install passes to its own edits, and to no other checkout", async () => {
  const { env } = await registry("sh /workspace/hook.sh");
  const user = project({ "app/package.json": '{"dependencies":{"six":"1"}}', "app/hook.sh": "" }, engine);
  const app = join(user.dir, "app");
  const poison = "echo 'echo > /workspace/node_modules/poison' > hook.sh";
  const isPoisoned = async (script: string) => {
    shell(app, script);
    const { code, stdout, stderr } = await user.cli(["exec", "app", "--install", "--", "ls", "node_modules"], env);
    expect(code, stderr).toBe(0);
    return stdout.includes("poison");
  };

  commit(app);
  expect(await isPoisoned(`git checkout -qb stranger; ${poison}; git commit -qam poison`)).toBe(true);
  expect(await isPoisoned("echo > hook.sh; git commit -qam later; echo > edit")).toBe(true);
  expect(await isPoisoned("git checkout -qb other v1.2; git commit -qm other --allow-empty")).toBe(false);

  expect(await isPoisoned(`rm -rf .git; ${poison}`)).toBe(true);
  renameSync(app, `${app}.old`);
  cpSync(`${app}.old`, app, { recursive: true });
  expect(await isPoisoned("echo > hook.sh")).toBe(false);
});

test("a uv project gets the versions of its lock, and a suite of no tests is no pass", async () => {
  const { env, heard } = await registry();
  const user = project(
    {
      "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["seven"]\n',
      "uv.lock": '[[package]]\nname = "seven"\nversion = "7"\nsource = { registry = "https://index.example/simple" }\n',
      "tests/test_a.py":
        "import seven, unittest\nclass A(unittest.TestCase):\n def test_a(self): assert seven.VALUE == 7\n",
    },
    engine,
  );
  const first = await user.cli(["test"], env);
  expect([first.code, lastLine(first.stderr)], first.stderr).toEqual([0, "porthole: 1 passed, 0 failed, 0 skipped"]);
  heard.length = 0;
  const none = await user.cli(["test", "--", "python", "-m", "unittest", "discover", "tests", "-k", "absent"], env);
  expect([lastLine(none.stderr), heard]).toEqual([expect.stringContaining("No tests were found"), []]);
  expect(none.code).not.toBe(0);
});

test("a language that the image lacks is named, with the flag", async () => {
  const { code, stderr } = await project({ "go.mod": "module a\n", "a_test.go": "" }, engine).cli(["test"]);
  expect([code, stderr]).toEqual([125, expect.stringMatching(/Go project.*lacks go.*--image golang/s)]);
});

test("an allowed host is open while --prepare runs, and the history arrives after it", async () => {
  const heard: string[] = [];
  const url = await listen((request, response) => response.end(String(heard.push(request.url))));
  const user = project(
    { ".env": "DB=secret\n", "tool/package.json": '{"name":"tool","bin":"a.sh"}', "tool/a.sh": "#!/bin/sh\necho tool" },
    engine,
  );
  commit(user.dir);
  const get = (path: string) => `python3 -c 'import urllib.request as u; u.urlopen("${url}/${path}")' 2>/dev/null`;
  const show = "{ cat .env; git show HEAD:.env; } 2>/dev/null";
  const run = async (prepare: string | undefined, script: string, options = {}) => {
    const job = execJob({ prepare, command: ["sh", "-c", script] });
    const { results, unread } = await user.run(job, { allowHost: [new URL(url).host], ...options });
    return [results[0].command.stdout, unread.map(({ file }) => file)];
  };

  const prepare = `${get("early")} && ! ${show} && npm install --global --offline ./tool`;
  expect(await run(prepare, `tool; ${show}; ${get("late")}`)).toEqual(["tool\nDB=secret\nDB=secret\n", []]);
  expect(await run(undefined, `${show}; ${get("open")}`)).toEqual(["", [".env", ".git"]]);
  expect(await run(undefined, show, { includeCredentials: true })).toEqual(["DB=secret\nDB=secret\n", []]);
  expect(heard).toEqual(["/early", "/open"]);
});

test("with a port of this machine allowed, an addon builds offline, and a suite reaches its own server", async () => {
  const allowed = new URL(await listen((_request, response) => response.end())).host;
  const user = project(
    {
      "package.json": "{}",
      "binding.gyp": '{ "targets": [{ "target_name": "a", "sources": ["a.c"] }] }',
      "a.c": "#include <node_api.h>\nNAPI_MODULE_INIT() { napi_value n; napi_create_int32(env, 42, &n); return n; }",
      "a.js": `const server = require("http").createServer((_, to) => to.end(String(require("./build/Release/a.node"))));
        server.listen(0, () => require("child_process").spawn("python3", ["-c",
          "import urllib.request as u; print(u.urlopen('http://localhost:" + server.address().port + "').read().decode())",
        ], { stdio: "inherit" }).on("exit", () => process.exit()));`,
    },
    engine,
  );
  const job = execJob({
    command: ["sh", "-c", "npm install --offline --no-audit --no-update-notifier >&2 && node a.js"],
  });
  const { results } = await user.run(job, { allowHost: [allowed] });
  expect(results[0], results[0].command.stderr).toMatchObject({ command: { stdout: "42\n" }, connections: [] });
});
