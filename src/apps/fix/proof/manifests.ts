// A patch may change a dependency only if the task names it, and may not change how the tests are run.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isRecord, parseJson } from "../../../contract/json.js";
import { linesIn } from "../sources.js";
import { type Edit, linesOnlyIn, type Objection } from "./objection.js";

const MANIFEST =
  /(^|\/)((requirements|constraints)[^/]*\.(txt|in)|requirements\/[^/]*|pyproject\.toml|setup\.(py|cfg)|Pipfile|go\.(mod|work)|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|Gemfile|composer\.json)$/;
const LOCK = /(^|\/)([^/]*\.lock|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$/;
const RUNNER_KEY = /pytest|addopts|testpaths|python_(files|classes|functions)|norecursedirs|harness|surefire|skipTests/;

/** What package.json says of the package itself. Its other keys may be any tool's settings. */
const OWN_KEYS = /^(name|version|description|keywords|license|type|main|module|types|exports|bin|files|engines)$/;
const DEPENDENCY_KEYS = /[dD]ependencies$|^(overrides|resolutions)$/;

export function objectToManifests(edits: readonly Edit[], task = ""): Objection | undefined {
  const words = new Set(task.toLowerCase().match(/[@\w][\w@/.-]*\w/g));
  const isAsked = (name: string) => words.has(name.toLowerCase());
  let hasAskedChange = false;

  for (const edit of edits) {
    const isPackage = posix.basename(edit.path) === "package.json";
    if (!isPackage && !MANIFEST.test(edit.path)) continue;
    const { settings, dependencies } = isPackage ? packageChanges(edit) : lineChanges(edit);
    if (settings.length > 0)
      return { rule: "settings-changed", reason: `it changes how the tests are run: ${settings[0]} in ${edit.path}` };
    const unasked = dependencies.find((name) => !isAsked(name));
    if (unasked) return unaskedChange(`${unasked} in ${edit.path}`);
    hasAskedChange ||= dependencies.length > 0;
  }
  const lock = edits.find(({ path }) => LOCK.test(path));
  return lock && !hasAskedChange ? unaskedChange(lock.path) : undefined;
}

export function unaskedChange(what: string): Objection {
  return { rule: "dependency-changed", reason: `it changes a dependency that the task does not name: ${what}` };
}

function packageChanges({ before, after }: Edit) {
  const [was, is] = [before, after].map((text) => {
    const json = parseJson(text.replace(/^\ufeff/, ""));
    return "value" in json ? recordOf(json.value) : {};
  });
  const keys = changedKeys(was, is);
  return {
    settings: keys.filter((key) => !OWN_KEYS.test(key) && !DEPENDENCY_KEYS.test(key)).map((key) => `"${key}"`),
    dependencies: keys.filter((key) => DEPENDENCY_KEYS.test(key)).flatMap((key) => changedKeys(was?.[key], is?.[key])),
  };
}

function changedKeys(before: unknown, after: unknown): string[] {
  const [was, is] = [recordOf(before), recordOf(after)];
  return Object.keys({ ...was, ...is }).filter((key) => !isDeepStrictEqual(was[key], is[key]));
}

function recordOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** In the other manifests a line starts with its dependency, or holds a list of them. */
function lineChanges({ before, after }: Edit) {
  const [was, is] = [before, after].map((text) => linesIn(text).flatMap(entriesOf)) as [string[], string[]];
  const changed = [...linesOnlyIn(was, is), ...linesOnlyIn(is, was)].map(([, line]) => line);
  const names = changed.flatMap((line) => /[@\w][\w@/.-]*/.exec(line.replace(/^\s*(require|gem) /, ""))?.[0] ?? []);
  return {
    settings: changed.filter((line) => /^\s*[[<]|^\s*\w+ *= /.test(line) && RUNNER_KEY.test(line)),
    dependencies: names,
  };
}

function entriesOf(line: string): string[] {
  if (/^\s*#/.test(line)) return [];
  return /^\s*(dependencies|install_requires)\s*=\s*\[(.*)/.exec(line)?.[2]?.split(/["']\s*,/) ?? [line];
}
