// The files that a patch may not touch, so that the original tests, check and settings are what judges it.
import { posix } from "node:path";
import { rulesOf } from "../../../material/ignore-rules.js";
import { isInstalled, isTest } from "../file-kinds.js";
import type { Sources } from "../sources.js";
import { objectToManifests, unaskedChange } from "./manifests.js";
import type { Edit, Objection } from "./objection.js";

export interface ProofTerms {
  check: string;
  task?: string;
  sources: Sources;
  checkFiles: ReadonlySet<string>;
  isProtected(path: string): boolean;
}

/** What a runner, its interpreter or its package manager reads without being told to. */
const SETTINGS = [
  /^(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|(site|user)customize\.py|.*\.pth|entry_points\.txt)$/,
  /^((jest|vitest|vite|babel|ava|karma|playwright|node)\.(config|conf|setup|workspace)\..*|setupTests\..*|tsconfig.*\.json)$/,
  /^\.(mocharc|babelrc|swcrc|taprc|nycrc|c8rc|npmrc|yarnrc|pnpmfile|pnp|rspec|env)(\..*)?$/,
  /^((GNU)?[mM]akefile|[jJ]ustfile|Rakefile|pnpm-workspace\.yaml|uv\.toml|pip\.conf|build\.rs|phpunit\.xml.*)$/,
];
const SETTINGS_FOLDER = /(^|\/)(\.cargo|\.mvn|\.github\/workflows)\//;

/** Python looks in the working folder first, so a file there can stand in for any of these. */
const PYTHON_MODULES = new Set(
  `unittest doctest pytest _pytest py pluggy iniconfig nose nose2 tox coverage hypothesis mock pip setuptools packaging
  abc argparse ast asyncio atexit bdb builtins cmd code codecs collections contextlib copy dataclasses datetime decimal
  difflib dis encodings enum fnmatch fractions functools gettext glob heapq importlib inspect io itertools json keyword
  linecache locale logging math operator os pathlib pdb pkgutil platform pprint random re reprlib runpy shlex shutil
  signal site string struct subprocess sys tempfile textwrap threading time token tokenize traceback types typing uuid
  warnings weakref`.split(/\s+/),
);
const PROGRAMS = /^(python[\d.]*|pytest|node|npm|npx|pnpm|yarn|jest|vitest|mocha|sh|bash|make|go|cargo|mvn)$/;

/** `patterns` are as in .gitignore, so `*.sql` holds in every folder. */
export function protectedBy(patterns: readonly string[] = []): ProofTerms["isProtected"] {
  const rules = rulesOf(patterns.map((pattern) => pattern.replace(/^\.\//, "/")));
  return (path) => rules.ignores(path);
}

export function objectToFiles(edits: readonly Edit[], terms: ProofTerms): Objection | undefined {
  for (const edit of edits) {
    const objection = objectToFile(edit, terms);
    if (objection) return objection;
  }
  return objectToManifests(edits, terms.task);
}

function objectToFile(edit: Edit, terms: ProofTerms): Objection | undefined {
  const { path, change } = edit;
  const does = { added: "adds", modified: "edits", deleted: "deletes" }[change];
  if (terms.isProtected(path)) return { rule: "protected", reason: `it ${does} ${path}, which is protected` };
  if (change === "added" && shadows(path, terms.sources))
    return { rule: "shadows-runner", reason: `it adds ${path}, which would shadow the test runner or a module of its` };
  if (isInstalled(path)) return unaskedChange(path);
  if (SETTINGS.some((name) => name.test(posix.basename(path))) || SETTINGS_FOLDER.test(path))
    return { rule: "settings-changed", reason: `it ${does} ${path}, which holds settings of the test runner` };
  if (change === "added") return undefined;
  if (isTest(path)) return { rule: "test-changed", reason: `it ${does} the test file ${path}` };
  if (terms.checkFiles.has(path))
    return { rule: "check-changed", reason: `it ${does} ${path}, which is part of the check` };
  const inside = testsInside(edit.before, terms);
  const isKept = inside === "" || inside === testsInside(edit.after, terms);
  return isKept ? undefined : { rule: "test-changed", reason: `it changes the tests inside ${path}` };
}

function shadows(path: string, sources: Sources): boolean {
  if (PROGRAMS.test(posix.basename(path)) || /(^|\/)node_modules\//.test(path)) return true;
  const [, folder = "", module = ""] =
    /^(.*\/)?(\w+?)(?:\/__(?:init|main)__)?\.(?:py|pyc|(?:[\w-]+\.)?so)$/.exec(
      path.replace(/\/__(init|main)__\.py$/, ".py"),
    ) ?? [];
  const isSearched = /^(src\/|lib\/)?$/.test(folder) || isTest(`${folder}x`);
  return PYTHON_MODULES.has(module) && isSearched && (folder === "" || !sources.has(`${folder}__init__.py`));
}

/** Tests may stand at the end of the file that they test, as Rust's do, or in its docstrings. */
function testsInside(text: string, { check }: ProofTerms): string {
  const examples = (check.includes("doctest") && text.match(/^[ \t]*>>> .*\r?\n.*/gm)) || [];
  const start =
    /^(#\[cfg\(test\)\]\s*mod \w+ \{|#\[test\]|class \w+\((unittest\.)?TestCase\)|(describe|test|it)\(["'`])/m.exec(
      text,
    );
  return [...examples, start ? text.slice(start.index) : ""].join("").trim();
}
