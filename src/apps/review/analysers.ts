// The analysers of a review, as ordinary workers.
import { PortholeError } from "../../contract/errors.js";
import type { WorkerDefinition } from "../../jobs/definition.js";

/** A command that prints SARIF. It gets a tree of the files that it matches. */
export type Analyser = Pick<WorkerDefinition, "name" | "image" | "match" | "env" | "exit_codes" | "budget"> & {
  command: string[];
};

/** One file of Semgrep rules, parsed. */
export interface SemgrepRules {
  rules: { languages?: string[] }[];
}

/** A file of rules reaches Semgrep in one environment variable, and Linux allows none that is much larger. */
const MAX_RULES_BYTES = 128_000;

const PACK_FILES = [
  "*.js",
  "*.jsx",
  "*.cjs",
  "*.mjs",
  "*.ts",
  "*.tsx",
  "*.cts",
  "*.mts",
  "*.py",
  "*.go",
  "*.java",
  "*.php",
  "*.rb",
  "*.sh",
  "*.bash",
  "*.ps1",
  "*Dockerfile*",
  "*Containerfile*",
  "Makefile",
  "*.mk",
  "Jenkinsfile",
  "*.yml",
  "*.yaml",
  "*.tf",
  "package.json",
  "composer.json",
  ".npmrc",
  "requirements*.txt",
  "pip.conf",
  "pyproject.toml",
  "Gemfile",
  "pom.xml",
  "*.gradle",
  "*.kts",
  // Semgrep passes over these, whatever it is told.
  "!*.min.js",
];

/** The files of a language that the pack has no rules for. With any language that is not here, Semgrep gets every file. */
const LANGUAGE_FILES: Record<string, string[]> = {
  ...Object.fromEntries(
    "javascript js typescript ts python py go java php ruby bash yaml".split(" ").map((name) => [name, []]),
  ),
  c: ["*.c", "*.h"],
  cpp: ["*.cc", "*.cpp", "*.cxx", "*.h", "*.hpp"],
  csharp: ["*.cs"],
  kotlin: ["*.kt"],
  rust: ["*.rs"],
  scala: ["*.scala"],
  swift: ["*.swift"],
};

/** The built-in analysers and the operator's own, or those of them that `wanted` names. */
export function analyserWorkers(
  wanted: "auto" | readonly string[],
  own: readonly Analyser[],
  rules: readonly SemgrepRules[],
): (WorkerDefinition & { output: "sarif" })[] {
  const all = [...builtIn(rules).filter(({ name }) => !own.some((other) => other.name === name)), ...own];
  const names = all.map(({ name }) => name);
  const chosen = wanted === "auto" ? names : wanted;
  const unknown = chosen.length === 0 ? "" : chosen.find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const remedy = `Give "auto", or some of these, with commas: ${names.join(", ")}.`;
    throw new PortholeError("usage", `There is no analyser named "${unknown}".`, remedy);
  }
  return all
    .filter(({ name }) => chosen.includes(name))
    .map(({ image = "analysers", exit_codes = [0, 1], budget, ...analyser }) => ({
      ...analyser,
      image,
      exit_codes,
      workspace: true,
      output: "sarif",
      budget: { seconds: 300, memory_mb: 2048, ...budget },
    }));
}

function builtIn(rules: readonly SemgrepRules[]): Analyser[] {
  const languages = rules.flatMap(({ rules }) => rules.flatMap(({ languages = [] }) => languages));
  const moreFiles = languages.flatMap((name) => LANGUAGE_FILES[name.toLowerCase()] ?? "*");
  const analyser = (name: string, files: string[], interpreter?: string): Analyser => ({
    name,
    command: ["node", "/opt/analysers/analyse.cjs", name],
    exit_codes: [0],
    // A script with no extension goes by its first line.
    match: { files, text: interpreter && `(?<![^])#!.*\\b(${interpreter})\\b` },
  });
  return [
    {
      ...analyser("semgrep", [...new Set([...moreFiles, ...PACK_FILES])], "\\w*sh|node|python[\\d.]*|php|ruby"),
      env: Object.fromEntries(rules.map((file, index) => [`RULES_${index + 1}`, asVariable(file)])),
    },
    analyser("ruff", ["*.py"], "python[\\d.]*"),
    analyser("shellcheck", ["*.sh", "*.bash", "*.ksh"], "sh|bash|dash|ksh"),
    analyser("zizmor", ["**/.github/workflows/*.yml", "**/.github/workflows/*.yaml", "action.yml", "action.yaml"]),
  ];
}

function asVariable(file: SemgrepRules): string {
  const json = JSON.stringify(file);
  if (Buffer.byteLength(json) <= MAX_RULES_BYTES) return json;
  throw new PortholeError("usage", "A file of Semgrep rules is over 128 kB.", "Split it into several files.");
}
