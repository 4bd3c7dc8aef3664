import type { Severity } from "../../contract/severity.js";
import type { JobDefinition, WorkerDefinition } from "../definition.js";

export interface ReviewOptions {
  /** Review the change from the merge base with this ref to HEAD. Without it, whole files are reviewed. */
  diff?: string;
  paths?: string[];
  /** Findings of this severity and worse ones get a second opinion. The default is `high`. */
  secondOpinion?: Severity;
}

interface Specialist {
  looksFor: string;
  match: WorkerDefinition["match"];
}

const SPECIALISTS: Record<string, Specialist> = {
  injection: {
    looksFor:
      "outside input that reaches a query, a shell command, a file path, a URL, HTML, eval or a deserialiser without being checked or escaped",
    // Whatever is not prose has at least this reader, so no wording can steer code past the review.
    match: { files: ["*", "!*/", "!*.md", "!*.rst", "!*.adoc"], programs: true },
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
        ...[
          ".github/",
          ".gitlab-ci.yml",
          ".circleci/",
          "Jenkinsfile",
          "*Dockerfile*",
          "*Containerfile*",
          "Makefile",
          "*.sh",
          "*.ps1",
        ],
        ...[
          "package.json",
          ".npmrc",
          "setup.py",
          "pyproject.toml",
          "requirements*.txt",
          "Gemfile",
          "go.mod",
          "Cargo.toml",
          "build.rs",
        ],
        ...["pom.xml", "*.gradle", "*.gradle.kts", "composer.json", "*.csproj", ".gitmodules"],
      ],
      text: "\\b(curl|wget|Invoke-WebRequest|iwr)\\b|\\b(pip|npm|gem) install\\b",
    },
  },
};

/** A security review by sealed specialists. It is an ordinary job, and takes nothing from the material under review. */
export function reviewJob({
  diff,
  paths = [],
  secondOpinion = "high",
}: ReviewOptions = {}): JobDefinition<(WorkerDefinition & { output: "findings" })[]> {
  return {
    name: "review",
    inputs: paths.length > 0 || diff !== undefined ? paths : ["."],
    slices: { by: "change", diff },
    workers: Object.entries(SPECIALISTS).map(([name, { looksFor, match }]) => ({
      name,
      task: taskFor(looksFor),
      output: "findings",
      sealed: true,
      second_opinion: secondOpinion,
      match,
    })),
    fail_on: "high",
  };
}

function taskFor(flaw: string): string {
  return `Does the code have this security flaw: ${flaw}?
Report each such flaw in one sentence, with the lines that have it. Most code has none: then "findings" is empty.
Severity is "critical" or "high" if an attacker can use the flaw, and "medium" or "low" if it only adds risk.`;
}
