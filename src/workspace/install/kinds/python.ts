// uv and Poetry projects are installed by pip too, at the versions of their locks. Those tools would go round the user's
// registry: uv's lock pins whole addresses, and Poetry's goes stale when a source is added.
import { posix } from "node:path";
import { quote } from "shlex";
import { HOME } from "../../../contract/protocol.js";
import { readIni } from "../../../host/ini.js";
import type { ProjectFiles } from "../project-files.js";
import type { Kind, Recipe, TestCommand } from "../recipe.js";
import { fromPoetry, groupsOf, type Pyproject, readLock, readPyproject } from "./pyproject.js";

const VENV = `${HOME}/.venv`;
const LOCKED = `${HOME}/.locked.txt`;
const BUILD_TOOLS = `${HOME}/.build-tools`;

const FOR_TESTS = /(^|[^a-z])(py|unit)?test(s|ing)?([^a-z]|$)/i;
const FOR_DEVELOPMENT = /(^|[^a-z])dev(el(op(ment)?)?)?([^a-z]|$)/i;
const REQUIREMENTS = /^((tests?|testing)\/)?[^/]*requirements[^/]*\.(txt|pip)$|^requirements\/[^/]+\.txt$/;
const MAIN_REQUIREMENTS = /^requirements(\/(base|common|main))?\.txt$/;
const TEST_FILE = /(^|\/)(test[^/]*|[^/]+_test)\.py$/;

export const python: Kind = {
  language: "Python",
  marks: new RegExp(
    `^(pyproject\\.toml|setup\\.(py|cfg)|(tox|pytest)\\.ini|(tests?/)?test[^/]*\\.py)$|${REQUIREMENTS.source}`,
  ),
  needs: ["python3"],
  image: "python",
  registry: "pypi",
  decidedBy:
    /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(uv|poetry)\.lock)$|(requirements|constraints).*\.(txt|in|pip)$|\.whl$/,
  recipe,
};

function recipe(files: ProjectFiles): Recipe {
  const project = readPyproject(files);
  const manager = files.has("uv.lock") ? "uv" : files.has("poetry.lock") || project.tool.poetry ? "poetry" : "pip";
  const lock = `${manager}.lock`;
  const { constraints, folders } = readLock(files, lock);
  const { extras, groups, lists, requirements } = wantedBy(files, project, manager);
  const isBuilt = isPackage(files, project);
  const test = testOf(files, project);

  const local = [...folders, ...Object.values(project.tool.uv?.sources ?? {}).flatMap(({ path }) => path ?? [])];
  const members = [...new Set(local)].filter((folder) => files.has(posix.join(folder, "pyproject.toml")));
  const editable = [
    ...(isBuilt ? [extras.length > 0 ? `.[${extras}]` : "."] : []),
    ...members.map((folder) => `./${posix.normalize(folder)}`),
  ];
  const ofProject = [
    ...(project.project?.dependencies ?? []),
    ...extras.flatMap((extra) => project.project?.["optional-dependencies"][extra] ?? []),
    ...fromPoetry(project.tool.poetry?.dependencies ?? {}),
  ];
  const packages = [
    ...editable.flatMap((one) => ["-e", one]),
    ...new Set([...(isBuilt ? [] : ofProject), ...requirements]),
  ];
  const pip = (...words: string[]) => pipInstall(...(constraints.length > 0 ? ["-c", LOCKED] : []), ...words);

  const sources = [
    ...[lock, "pyproject.toml", "setup.py", "setup.cfg"].filter((path) => files.has(path)),
    ...lists,
    ...extras.map((name) => `the extra ${name}`),
    ...groups.map((name) => `the group ${name}`),
  ];
  return {
    manager,
    because:
      sources.length > 0 ? `there is ${sources.join(", ")}` : "there are Python tests, and no list of dependencies",
    install: [
      `python3 -m venv ${VENV}`,
      // A list with hashes cannot share a command with anything else.
      ...lists.map((path) => pip("-r", `./${path}`)),
      ...(packages.length > 0 ? [pip(...packages)] : []),
      ...(test?.line.includes("pytest") ? [ENSURE_PYTEST] : test ? [OFFER_PYTEST] : []),
      ...(isBuilt ? [pipInstall("--quiet", "--no-compile", "--target", BUILD_TOOLS, ...buildTools(project))] : []),
    ],
    build: isBuilt ? [REBUILD] : [],
    installBuilds: true,
    inputs: inputsOf(files, [...(isBuilt ? ofProject : []), ...packages], members),
    files: constraints.length > 0 ? { [LOCKED]: `${constraints.join("\n")}\n` } : {},
    pinned: files.matching(REQUIREMENTS),
    replaces: [".venv", "venv"].filter((folder) => files.has(`${folder}/pyvenv.cfg`)),
    env: { VIRTUAL_ENV: VENV, PIP_DISABLE_PIP_VERSION_CHECK: "1" },
    test,
  };
}

/** If neither the project nor the registry brings pytest, the image's own serves. */
const ENSURE_PYTEST = `[ -x ${VENV}/bin/pytest ] || pip install pytest || { python3 -m venv --system-site-packages --without-pip ${VENV} && python -m pytest --version; }`;

/** A user may name pytest for any suite, and the image's own would not find the project's packages. */
const OFFER_PYTEST = `[ -x ${VENV}/bin/pytest ] || pip install --quiet pytest 2>/dev/null || true`;

/** With the tools that the install put aside, a build asks no registry. A backend that wants others gets them. */
const REBUILD = `PYTHONPATH=${BUILD_TOOLS} PATH="$PATH:${BUILD_TOOLS}/bin" pip install --quiet --no-index --no-deps --no-build-isolation -e . 2>/dev/null || pip install --no-deps -e .`;

/** The lists that the project's files name, and the local packages that pip copies. It only points at `members`. */
function inputsOf(files: ProjectFiles, requirements: string[], members: string[]): string[] {
  const named = ["pyproject.toml", "setup.py", "setup.cfg", ...files.matching(REQUIREMENTS)].flatMap((path) => {
    const words = files
      .text(path)
      .replace(/^-e.*/gm, "")
      .split(/[\s"'=,[\]()]+/);
    const isList = (word: string) => /\.(txt|in)$/.test(word) || (REQUIREMENTS.test(path) && word.includes("/"));
    return files.existing(words.map((word) => word.replace(/^(-[rc]|file:)/, "")).filter(isList), posix.dirname(path));
  });
  const local = files.existing(requirements.filter((one) => one.startsWith("./")));
  return [...named, ...local.filter((folder) => !files.existing(members).includes(folder))];
}

function pipInstall(...words: string[]): string {
  return ["pip", "install", ...words].map(quote).join(" ");
}

function buildTools({ "build-system": system }: Pyproject): string[] {
  const backend = system?.["build-backend"] ?? "setuptools";
  // What these backends ask for only once they run.
  const late = backend.startsWith("setuptools")
    ? ["setuptools", "wheel"]
    : /^(hatch|pdm)/.test(backend)
      ? ["editables"]
      : [];
  return [...(system?.requires ?? []), ...late];
}

/** An application has dependencies, and nothing of its own to install. */
function isPackage(files: ProjectFiles, { project, tool, "build-system": system }: Pyproject): boolean {
  const declared = tool.uv?.package ?? tool.poetry?.["package-mode"];
  if (declared !== undefined) return declared;
  if (files.has("setup.py") || /^\[options\]/m.test(files.text("setup.cfg"))) return true;
  const name = (project?.name ?? tool.poetry?.name)?.toLowerCase().replace(/[-.]/g, "_");
  const hasCode = [name, `${name}.py`, "src"].some((path) => name && path && files.has(path));
  if (tool.poetry) return hasCode || tool.poetry.packages !== undefined;
  return system ? project !== undefined : hasCode && !files.has("uv.lock");
}

/** What the tests need beside the project: all that is named for tests, or else all that is named for development. */
function wantedBy(files: ProjectFiles, project: Pyproject, manager: string) {
  const tox = readIni(files.text("tox.ini")).get("testenv");
  const toxLines = (name: string) => (tox?.get(name) ?? "").split("\n").map((line) => line.replace(/\s#.*/, "").trim());
  const allGroups = groupsOf(project);
  const allLists = files.matching(REQUIREMENTS).filter((path) => !isVariant(files, path));
  const allExtras = [
    ...Object.keys({ ...project.project?.["optional-dependencies"], ...project.tool.poetry?.extras }),
    ...(readIni(files.text("setup.cfg")).get("options.extras_require")?.keys() ?? []),
    ...(/extras_require/.test(files.text("setup.py")) ? namesInSetup(files.text("setup.py")) : []),
  ];
  // A line with a condition or a substitution is for one of tox's environments.
  const ofTox = toxLines("deps").filter((line) => /^\w[^:{]*$/.test(line));
  const names = [...allExtras, ...allGroups.keys(), ...allLists];
  const wanted = names.some((name) => FOR_TESTS.test(name)) || ofTox.length > 0 ? FOR_TESTS : FOR_DEVELOPMENT;

  // uv and Poetry install these unasked.
  const { uv, poetry } = project.tool;
  const usual = [
    ...(manager === "pip" ? toxLines("dependency_groups") : ["dev", ...(uv?.["default-groups"] ?? [])]),
    ...Object.entries(poetry?.group ?? {}).flatMap(([name, { optional }]) => (optional ? [] : name)),
  ];
  const groups = [...allGroups.keys()].filter((name) => wanted.test(name) || usual.includes(name));
  const toxLists = toxLines("deps").map((line) => line.replace(/^-r\s*(\{tox_?(inidir|root)\}\/)?/, ""));
  const toxExtras = toxLines("extras").flatMap((line) => line.split(/\s*,\s*/));
  const lists = allLists.filter((path) => MAIN_REQUIREMENTS.test(path) || wanted.test(path) || toxLists.includes(path));
  return {
    extras: [...new Set(allExtras)].filter((name) => wanted.test(name) || toxExtras.includes(name)),
    groups,
    // Beside a lock, such a list is an export of it, and often an old one.
    lists: files.has(`${manager}.lock`) ? [] : lists,
    requirements: [...groups.flatMap((name) => allGroups.get(name) ?? []), ...ofTox],
  };
}

/** Such as tests37.txt or tests-min.txt beside tests.txt: for another Python, or for the oldest dependencies. */
function isVariant(files: ProjectFiles, path: string): boolean {
  const plain = path.replace(/[-_]?(py)?(\d[\d.]*|min(imal|imum)?|oldest)(?=\.\w+$)/, "");
  return plain !== path && files.has(plain);
}

function namesInSetup(text: string): string[] {
  return [...text.matchAll(/\b(test|tests|testing|dev)(?:["']\]? ?[:=]|=)/g)].map(([, name = ""]) => name);
}

function testOf(files: ProjectFiles, { tool }: Pyproject): TestCommand | undefined {
  const pytest = (because: string, ...paths: string[]) => {
    const line = ["python", "-m", "pytest", ...paths].map(quote).join(" ");
    return { line, verbose: `${line} -rfEsxXp`, because };
  };
  const configured =
    (tool.pytest ? "pyproject.toml" : undefined) ??
    ["pytest.ini", "tox.ini", "setup.cfg"].find((path) => /^\[(tool:)?pytest\]/m.test(files.text(path)));
  if (configured) return pytest(`${configured} sets up pytest`);

  const tests = files.matching(TEST_FILE).filter((path) => /^\s*(async )?def test|unittest/m.test(files.text(path)));
  if (tests.length === 0) return undefined;
  if (files.has("manage.py") && !tests.some((path) => files.text(path).includes("pytest")))
    return { line: "python manage.py test", verbose: "python manage.py test -v 2", because: "it is a Django project" };

  const folders = [...new Set(tests.map((path) => posix.dirname(path)))];
  const settings = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", ...files.matching(REQUIREMENTS)];
  const isUnittest =
    folders.length === 1 &&
    files.matching(/(^|\/)conftest\.py$/).length === 0 &&
    tests.every((path) => posix.basename(path).startsWith("test") && !/^(async )?def test/m.test(files.text(path))) &&
    tests.some((path) => files.text(path).includes("unittest")) &&
    ![...settings, ...tests].some((path) => /pytest|^class Test\w*(\(object\))?:/m.test(files.text(path)));
  if (isUnittest) {
    const [folder = "."] = folders;
    const top = files.has(`${folder}/__init__.py`) ? " -t ." : "";
    const line = `python -m unittest discover -s ${quote(posix.join(".", folder))}${top}`;
    return { line, verbose: `${line} -v`, because: "its tests use unittest alone" };
  }
  // By itself, pytest passes over a file named test.py or tests.py.
  const isFound = tests.some((path) => /(^|\/)test_[^/]*$|_test\.py$/.test(path));
  return pytest("there are test files", ...(isFound ? [] : tests.map((path) => `./${path}`)));
}
