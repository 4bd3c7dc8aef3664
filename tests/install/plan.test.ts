import { describe, expect, it } from "vitest";
import { planInstall, planTests } from "../../src/workspace/install/plan.js";
import { ProjectFiles } from "../../src/workspace/install/project-files.js";

function project(files: Record<string, string | object>) {
  const entries = Object.entries(files).flatMap(([path, content]) => {
    const source = Buffer.from(typeof content === "string" ? content : JSON.stringify(content));
    const folders = path.includes("/") ? [{ kind: "folder", path: path.split("/")[0], mode: 0o755 }] : [];
    return [...folders, { kind: "file", path, source, bytes: source.length, mode: 0o644, modified_ms: 0 }];
  });
  return new ProjectFiles({ entries });
}
const installOf = (files) => planInstall(project(files))[0].install.join("\n");
const commandOf = (files) => planTests(project(files)).command.join(" ");

const tested = { scripts: { test: "jest" } };
const aTest = { "tests/test_a.py": "def test_a(): pass" };

describe("Node", () => {
  it.each([
    [{ "package-lock.json": "{}" }, {}, "npm ci"],
    [{}, {}, "npm install"],
    [{ "pnpm-lock.yaml": "lockfileVersion: '6.0'" }, {}, "pnpm@8"],
    [{ "package-lock.json": "{}" }, { packageManager: "pnpm@9.1.0+sha512.ab" }, "pnpm@9.1.0)"],
    [{ "yarn.lock": "# yarn lockfile v1" }, {}, "yarn@1"],
    [{ "yarn.lock": "__metadata:\n  version: 8" }, {}, "@yarnpkg/cli-dist@4"],
  ])("installs %j %j with %s", (files, manifest, expected) => {
    expect(installOf({ ...files, "package.json": manifest })).toContain(expected);
  });

  it("builds workspaces before the root, and tests them if the root has no script", () => {
    const files = {
      "package.json": { workspaces: ["packages/*"], scripts: { prepare: "tsc" } },
      "packages/it's/package.json": { scripts: { test: "jest", postinstall: "make" } },
      "fixtures/other/package.json": { scripts: { postinstall: "make" } },
    };
    expect(planInstall(project(files))[0].build).toEqual([
      `(cd './packages/it'"'"'s' && npm run postinstall)`,
      "npm run prepare",
    ]);
    expect(commandOf(files)).toBe("npm test --workspaces --if-present");
  });

  it.each(['echo "Error: no test specified" && exit 1', "echo none; true", ""])("takes %j for no tests", (test) => {
    expect(() => commandOf({ "package.json": { scripts: { test } } })).toThrow(/No tests were found/);
  });

  it("reads a manifest with a byte order mark, and names one that is broken", () => {
    expect(planTests(project({ "package.json": `\ufeff${JSON.stringify(tested)}\r\n` })).verboseCommand).toEqual(
      "npm test -- --verbose".split(" "),
    );
    expect(() => commandOf({ "package.json": "{" })).toThrow(/package\.json cannot be read/);
    expect(() => commandOf({ "pyproject.toml": "[project" })).toThrow(/pyproject\.toml cannot be read/);
  });
});

describe("Python", () => {
  const built = '[build-system]\nrequires = ["flit_core"]\n[project]\nname = "a"\n';

  it("takes what is named for tests, and only otherwise what is named for development", () => {
    const extras = `${built}[project.optional-dependencies]\ndev = ["x"]\ndocs = ["y"]\n`;
    expect(installOf({ "pyproject.toml": extras })).toContain("-e '.[dev]'");
    expect(installOf({ "pyproject.toml": `${extras}tests = ["z"]` })).toContain("-e '.[tests]'");
    const lists = installOf({
      "requirements.txt": "",
      "requirements-dev.txt": "",
      "requirements/test.txt": "",
      "requirements/test37.txt": "",
    });
    expect(lists.match(/-r \S+/g)).toEqual(["-r ./requirements.txt", "-r ./requirements/test.txt"]);
  });

  it("expands groups that include each other", () => {
    const groups = '[dependency-groups]\ntest = ["a>1", {include-group = "b"}]\nb = ["c", {include-group = "test"}]';
    expect(installOf({ "pyproject.toml": groups })).toContain("pip install 'a>1' c");
  });

  it("holds uv's and Poetry's projects to their locks", () => {
    const entry = (name, version, more) => `[[package]]\nname = "${name}"\nversion = "${version}"\n${more}\n`;
    const published = 'source = { registry = "https://index.example/simple" }';
    const lock = [
      entry("a", "0.1", 'source = { virtual = "." }'),
      entry("six", "1.15.0", published),
      entry("b", "1", `${published}\nresolution-markers = ["python_version < '3.9'"]`),
      entry("b", "2", `${published}\nresolution-markers = ["python_version >= '3.9'"]`),
    ].join("");
    const [uv] = planInstall(
      project({ "pyproject.toml": '[project]\nname = "a"\ndependencies = ["six"]', "uv.lock": lock }),
    );
    expect(uv.manager).toBe("uv");
    expect(Object.values(uv.files)).toEqual([
      "six==1.15.0\nb==1 ; (python_version < '3.9')\nb==2 ; (python_version >= '3.9')\n",
    ]);
    expect(uv.install[1]).toMatch(/^pip install -c \S+ six$/);
  });

  it("puts Poetry's ranges in pip's terms", () => {
    const poetry = `[tool.poetry.dependencies]\npython = "^3.9"\na = "^0.2.3"\nb = "~1.2"\nc = { version = "1.*", python = "<3.11" }\nd = { version = "*", optional = true }\n[tool.poetry.group.qa.dependencies]\ne = "^2"`;
    expect(installOf({ "pyproject.toml": poetry })).toContain(
      `pip install 'a>=0.2.3,<0.3' 'b>=1.2,<1.3' 'c==1.* ; (python_version < "3.11")' 'e>=2,<3'`,
    );
  });

  it.each([
    [aTest, "python -m pytest"],
    [{ "setup.py": "", "tests.py": "def test_a(): pass" }, "python -m pytest ./tests.py"],
    [{ "tests/test_a.py": "import unittest" }, "python -m unittest discover -s tests"],
    [{ "tests/test_a.py": "import unittest", "tests/test_b.py": "def test_b(): pass" }, "python -m pytest"],
  ])("tests %j with %s", (files, command) => {
    expect(commandOf(files)).toBe(command);
  });
});

it.each([
  [{ "go.mod": "", "a_test.go": "" }, "go test -v ./..."],
  [{ "Cargo.toml": "" }, "cargo test --offline --workspace --no-fail-fast"],
  [{ "pom.xml": "", "src/test/java/ATest.java": "" }, "mvn -B --offline --fail-at-end test"],
  [{ "package.json": {}, ...aTest }, "python -m pytest"],
  [{ "package.json": tested, ...aTest }, `sh -c npm test || code=$?; python -m pytest || code=$?; exit \${code:-0}`],
])("tests %j with %s", (files, command) => {
  expect(commandOf(files)).toBe(command);
});

it.each([
  [{ "package.json": { dependencies: { a: "file:./lib/", b: "file:../outside" } }, "lib/a.js": "" }, ["lib"]],
  [
    { "requirements.txt": "-r deps/base.txt\n./lib\n-e ./own\n", "deps/base.txt": "", "lib/a.py": "", "own/a.py": "" },
    ["deps/base.txt", "lib"],
  ],
])("knows what else decides the install of %j", (files, inputs) => {
  expect(planInstall(project(files))[0].inputs).toEqual(inputs);
});

it("says what it saw in a folder that is no known project", () => {
  expect(() => commandOf({ Gemfile: "" })).toThrow(/it has Gemfile/);
  expect(() => commandOf({ "web/package.json": "{}" })).toThrow(
    expect.objectContaining({ remedy: "Name the project's own folder, such as web." }),
  );
});
