// A baseline is a file for --suppress that accepts all that a review found.
import { existsSync } from "node:fs";
import { exitCodeOf, type Finding, type RunResult } from "../contract/result.js";
import { plural, printable } from "../contract/text.js";
import { checkDestination, writeDestination } from "../host/destination.js";
import { readText } from "../material/document.js";
import { pathWord } from "../report/shell-word.js";
import { readFingerprints } from "./options.js";

const HEADING = "# Findings that porthole review accepts, with --suppress. Delete a line to see its finding again.";
const REMEDY = "Give --write-baseline another file.";

/** Checks the file before the run. What it gives adds a run's findings to those there, and gives the exit code. */
export async function openBaseline(path: string): Promise<(result: RunResult) => number> {
  checkDestination(path, REMEDY);
  const known = new Set(existsSync(path) ? await readFingerprints(path) : []);
  const start = existsSync(path) ? (await readText(path)).trimEnd() : "";
  return (result) => {
    const lines = result.findings
      .filter(({ fingerprint, hint }) => !hint && !known.has(fingerprint))
      .sort((a, b) => describe(a).localeCompare(describe(b), "en", { numeric: true }))
      .map((finding) => `${finding.fingerprint}  # ${describe(finding)}`);
    writeDestination(path, `${[start || HEADING, ...lines].join("\n")}\n`, REMEDY);
    const file = printable(pathWord(path));
    process.stderr.write(`Added ${plural(lines.length, "finding")} to ${file}. Review with: --suppress ${file}\n`);
    return exitCodeOf({ ...result, findings: [] });
  };
}

function describe({ rule, severity, citations: [first] }: Finding): string {
  return printable(`${first ? `${first.file}:${first.line} ` : ""}${rule} (${severity})`);
}
