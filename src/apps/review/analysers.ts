// The analysers of a review, as ordinary workers.
import { shipped } from "../../backend/engine/recipe.js";
import { PortholeError } from "../../contract/errors.js";
import type { WorkerDefinition } from "../../jobs/definition.js";

/** A command that prints SARIF. It gets a tree of the files that it matches. */
export type Analyser = Pick<WorkerDefinition, "name" | "image" | "match" | "env" | "exit_codes" | "budget"> & {
  command: string[];
};

/** One file of Semgrep rules, parsed. */
export interface SemgrepRules {
  rules: { languages?: string[]; paths?: { include?: string[]; exclude?: string[] }; [field: string]: unknown }[];
}

/** Rules reach Semgrep in environment variables, and Linux allows not much more in one, or in all. */
const MAX_VARIABLE_BYTES = 120_000;
const MAX_RULES_BYTES = 1_000_000;

/** The languages that porthole's own rules are for. */
const PACK_LANGUAGES = ["javascript", "typescript", "python", "go", "java", "php", "ruby", "bash", "yaml"];

/** What its rules for text are for: scripts, manifests and templates. */
const PACK_FILES = [
  "*.ps1",
  "*Dockerfile*",
  "*Containerfile*",
  "Makefile",
  "*.mk",
  "Jenkinsfile",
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
  ..."html htm jinja jinja2 j2 njk twig hbs handlebars mustache ejs erb pug jade vue svelte jsp cshtml"
    .split(" ")
    .map((extension) => `*.${extension}`),
];

/** As the analysers tell a file's language: by its extension, or else by the interpreter that its first line names. */
interface Language {
  aliases?: string[];
  extensions: string[];
  interpreters?: string;
}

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
    const remedy = `Give "auto", "none", or some of these, with commas: ${names.join(", ")}.`;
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
  const known: Record<string, Language> = JSON.parse(shipped("images/analysers/languages.json").toString());
  const languagesOf = (names: readonly string[]) =>
    Object.entries(known).flatMap(([name, language]) =>
      [name, ...(language.aliases ?? [])].some((one) => names.includes(one)) ? language : [],
    );
  const filesOf = (names: readonly string[]) =>
    languagesOf(names).flatMap(({ extensions }) => extensions.map((extension) => `*.${extension}`));
  const analyser = (name: string, languages: string[], files: string[] = []): Analyser => {
    const interpreters = languagesOf(languages).flatMap(({ interpreters }) => interpreters ?? []);
    return {
      name,
      command: ["node", "/opt/analysers/analyse.cjs", name],
      exit_codes: [0],
      match: {
        files: [...new Set([...filesOf(languages), ...files])],
        ...(interpreters.length > 0 && { text: `(?<![^])#!.*\\b(${interpreters.join("|")})\\b` }),
      },
    };
  };
  // A rule for any text, and with no paths of its own, is for every file.
  const ownFiles = rules
    .flatMap((file) => file.rules)
    .flatMap(({ languages = [], paths }) => {
      const files = filesOf(languages.map((name) => name.toLowerCase()));
      return files.length > 0 ? files : (paths?.include ?? "*");
    });
  return [
    {
      ...analyser("semgrep", PACK_LANGUAGES, [...PACK_FILES, ...ownFiles]),
      env: Object.fromEntries(asVariables(rules).map((json, index) => [`RULES_${index + 1}`, json])),
    },
    analyser("ruff", ["python"]),
    analyser("shellcheck", ["bash"]),
    analyser("zizmor", [], ["**/.github/workflows/*.yml", "**/.github/workflows/*.yaml", "action.yml", "action.yaml"]),
  ];
}

function asVariables(files: readonly SemgrepRules[]): string[] {
  const bytesIn = (value: unknown) => Buffer.byteLength(JSON.stringify(value));
  const all = files.flatMap(({ rules }) => rules);
  if (bytesIn(all) > MAX_RULES_BYTES || all.some((rule) => bytesIn(rule) > MAX_VARIABLE_BYTES)) {
    throw new PortholeError("usage", "The Semgrep rules are over 1 MB, or one is over 120 kB.", "Name fewer rules.");
  }
  const groups: (typeof all)[] = [];
  for (const rule of all) {
    const last = groups.at(-1);
    if (last && bytesIn([...last, rule]) <= MAX_VARIABLE_BYTES) last.push(rule);
    else groups.push([rule]);
  }
  return groups.map((rules) => JSON.stringify({ rules }));
}
