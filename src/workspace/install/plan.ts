// Works out how a project is installed and tested, from its own files.
import { posix } from "node:path";
import { PortholeError } from "../../contract/errors.js";
import { printable } from "../../contract/text.js";
import { cargo, go, maven } from "./kinds/compiled.js";
import { node } from "./kinds/node.js";
import { python } from "./kinds/python.js";
import type { ProjectFiles } from "./project-files.js";
import type { Kind, Recipe } from "./recipe.js";

/** A new kind of project is a new row. */
const KINDS: readonly Kind[] = [node, python, go, cargo, maven];

/** Projects that have no row, so that a message can say what was seen. */
const OTHER_MARKS =
  /^(Gemfile|(build|settings)\.gradle(\.kts)?|composer\.json|mix\.exs|CMakeLists\.txt|Makefile|deno\.jsonc?|Pipfile|.*\.(csproj|sln))$/;

const BY_HAND = "porthole exec --image IMAGE --allow-host HOST --prepare SCRIPT -- COMMAND";

/** One language of a project. */
export interface Part extends Recipe {
  kind: Kind;
}

interface TestPlan {
  /** The parts that have tests. */
  parts: Part[];
  command: string[];
  /** The same tests, with each runner asked to name every test, as far as it can be. */
  verboseCommand: string[];
}

/** Every language that the project's top folder shows. Throws if there is none. */
export function planInstall(files: ProjectFiles): Part[] {
  const kinds = KINDS.filter(({ marks }) => files.paths.some((path) => marks.test(path)));
  if (kinds.length > 0) return kinds.map((kind) => ({ ...kind.recipe(files), kind }));

  const [other] = files.matching(OTHER_MARKS);
  const below = files.paths.filter((path) => KINDS.some(({ marks }) => marks.test(posix.basename(path))));
  const [nearest] = below.sort((a, b) => a.split("/").length - b.split("/").length);
  const seen = [other, nearest].filter(Boolean).join(" and ");
  throw new PortholeError(
    "input",
    printable(
      `The folder is no project that porthole can install: it has ${seen ? `${seen}, but at its top ` : ""}no package.json, pyproject.toml, setup.py, requirements.txt, go.mod, Cargo.toml or pom.xml.`,
    ),
    nearest && !other
      ? printable(`Name the project's own folder, such as ${posix.dirname(nearest)}.`)
      : `Name the steps yourself: ${BY_HAND}`,
  );
}

/** Throws if the project shows no tests. Where several languages have some, all are run, and any failure counts. */
export function planTests(files: ProjectFiles): TestPlan {
  const all = planInstall(files);
  const parts = all.filter(({ test }) => test);
  const tests = parts.flatMap(({ test }) => test ?? []);
  if (tests.length === 0) {
    const seen = all.map(({ kind, because }) => `${kind.language} (${because})`).join(" and ");
    throw new PortholeError(
      "input",
      printable(`No tests were found in this project of ${seen}.`),
      "Name the command that runs them: porthole test -- COMMAND",
    );
  }
  return {
    parts,
    command: commandOf(tests.map(({ line }) => line)),
    verboseCommand: commandOf(tests.map(({ line, verbose }) => verbose ?? line)),
  };
}

function commandOf(lines: string[]): string[] {
  const [only = ""] = lines;
  if (lines.length > 1) return ["sh", "-c", `${lines.map((line) => `${line} || code=$?; `).join("")}exit \${code:-0}`];
  return only.includes("'") ? ["sh", "-c", only] : only.split(" ");
}
