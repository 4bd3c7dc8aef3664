import { PortholeError } from "../../contract/errors.js";
import type { Severity } from "../../contract/severity.js";
import { OWN_TESTS } from "../../contract/tally.js";
import { INSTALL, type JobDefinition, type WorkerDefinition } from "../../jobs/definition.js";
import { type Analyser, analyserWorkers, type SemgrepRules } from "./analysers.js";

export interface ReviewOptions {
  /** Review the change from the merge base with this ref to HEAD. Without it, whole files are reviewed. */
  diff?: string;
  paths?: string[];
  /** The checkout or folder, which `paths` are relative to. The default is the working directory. */
  directory?: string;
  /** Files that are not reviewed, as .gitignore patterns. */
  exclude?: string[];
  /** Rules whose findings are dropped. A `*` stands for any text. */
  excludeRules?: string[];
  /** Findings of this severity and worse ones get a second opinion. The default is `high`. */
  secondOpinion?: Severity;
  /** The analysers to run on the files that fit them: all, which is the default, none, or these. */
  analysers?: "auto" | "none" | string[];
  /** Whether the model's findings are only reported, can fail the review, or are not asked for. With analysers, `hint`. */
  modelFindings?: "block" | "hint" | "off";
  /** The operator's analysers. One that has the name of a built-in one takes its place. */
  ownAnalysers?: Analyser[];
  /** The operator's rules, which Semgrep runs beside porthole's. */
  semgrepRules?: SemgrepRules[];
  /** Also install and test both sides of `diff`, watched, and report what only the change does. */
  run?: boolean | RunSettings;
}

/** For the container of each side. */
export interface RunSettings {
  image?: string;
  env?: Record<string, string>;
  memoryMb?: number;
  timeoutSeconds?: number;
}

type ReviewWorker<Output> = WorkerDefinition & { output: Output };

const RUNNER = "run";

type Runner = WorkerDefinition & { name: typeof RUNNER; command: string[]; output?: undefined };

interface Specialist {
  looksFor: string;
  match: WorkerDefinition["match"];
  /** The flaw is a way from an input to its use, and the model must cite both ends. */
  flow?: true;
}

const SPECIALISTS: Record<string, Specialist> = {
  injection: {
    looksFor:
      "outside input that reaches a query, a shell command, a file path, a URL, HTML, eval or a deserialiser without being checked or escaped",
    // Whatever is not prose has at least this reader, so no wording can steer code past the review.
    match: { files: ["*", "!*/", "!*.md", "!*.rst", "!*.adoc"], programs: true },
    flow: true,
  },
  secrets: {
    looksFor: "a password, key or token that is written into the code, logged, sent in the clear or made guessable",
    match: { text: "passw|secret|token|credential|api.?key|private.?key|access.?key|authorization|REDACTED" },
  },
  "access-control": {
    looksFor: "a check of identity, ownership or permission that is missing, removed or can be bypassed",
    match: {
      text: "auth|admin|role|permi|owner|session|login|user|tenant|account|policy|jwt|cors|csrf|route|handler|mapping|req(uest)?\\b|chmod|allow|grant|public",
    },
  },
  "supply-chain": {
    looksFor:
      "an install script, workflow or build step that runs code from elsewhere: a piped download, an unpinned or look-alike dependency, or a stranger's code given secrets",
    match: {
      files: [
        ".github/",
        ".gitlab-ci.yml",
        ".circleci/",
        "Jenkinsfile",
        "*Dockerfile*",
        "*Containerfile*",
        "Makefile",
        "*.sh",
        "*.ps1",
        "package.json",
        ".npmrc",
        "setup.py",
        "pyproject.toml",
        "requirements*.txt",
        "Gemfile",
        "go.mod",
        "Cargo.toml",
        "build.rs",
        "pom.xml",
        "*.gradle",
        "*.gradle.kts",
        "composer.json",
        "*.csproj",
        ".gitmodules",
      ],
      text: "\\b(curl|wget|Invoke-WebRequest|iwr)\\b|\\b(pip|npm|gem) install\\b",
    },
  },
};

/** A security review by sealed analysers and models. It is an ordinary job, and takes nothing from the material under review. */
export function reviewJob({
  diff,
  paths = [],
  directory,
  exclude = [],
  excludeRules = [],
  secondOpinion = "high",
  analysers = "auto",
  modelFindings = analysers === "none" ? "block" : "hint",
  ownAnalysers = [],
  semgrepRules = [],
  run,
}: ReviewOptions = {}): JobDefinition<(ReviewWorker<"findings" | "sarif"> | Runner)[]> {
  if (!["block", "hint", "off"].includes(modelFindings)) {
    throw new PortholeError("usage", `modelFindings cannot be "${modelFindings}".`, "Give block, hint or off.");
  }
  if (analysers === "none" && modelFindings !== "block" && !run) {
    const remedy = "Name some analysers, or let the model's findings block.";
    throw new PortholeError(
      "usage",
      `With no analysers and the model's findings as "${modelFindings}", no flaw could fail the review.`,
      remedy,
    );
  }
  const specialists = Object.entries(SPECIALISTS).map(
    ([name, { looksFor, match, flow }]): ReviewWorker<"findings"> => ({
      name,
      task: taskFor(looksFor, flow),
      output: "findings",
      sealed: true,
      second_opinion: secondOpinion,
      match,
      ...(flow && { constraints: { flow } }),
      ...(modelFindings === "hint" && { hint: true }),
    }),
  );
  return {
    name: "review",
    ...(run && { [INSTALL]: true }),
    inputs: paths.length > 0 || diff !== undefined ? paths : ["."],
    ...(directory !== undefined && { directory }),
    ignore: exclude,
    slices: { by: "change", diff, ignore_rules: excludeRules, ...(run && { run: RUNNER }) },
    workers: [
      ...(analysers === "none" ? [] : analyserWorkers(analysers, ownAnalysers, semgrepRules)),
      ...(modelFindings === "off" ? [] : specialists),
      ...(run ? [runnerFor(run === true ? {} : run)] : []),
    ],
    fail_on: "high",
  };
}

function runnerFor({ image, env, memoryMb, timeoutSeconds }: RunSettings): Runner {
  const budget = { ...(memoryMb && { memory_mb: memoryMb }), ...(timeoutSeconds && { seconds: timeoutSeconds }) };
  return { name: RUNNER, command: [...OWN_TESTS], workspace: true, watch: true, exit_codes: "any", image, env, budget };
}

function taskFor(flaw: string, isFlow = false): string {
  const lines = isFlow
    ? "with two lines: first the one where the input comes from outside, then the one where it is used"
    : "with the lines that have it";
  return `Does the code have this security flaw: ${flaw}?
Report each such flaw in one sentence, ${lines}. Most code has none: then "findings" is empty.
Severity is "critical" or "high" if an attacker can use the flaw, and "medium" or "low" if it only adds risk.`;
}
