// What only a comparison shows: a change that quiets an analyser, or takes a defence away.
import { type Edit, touchedBy } from "./edits.js";
import { isTest } from "./kinds.js";
import { addedExemptions, removedAccessChecks, removedOwnership } from "./weakening/access.js";
import { removedDefences } from "./weakening/defences.js";
import { removedEscapes } from "./weakening/escapes.js";
import { editedFunctions, type Line, linesOf, type Weakening } from "./weakening/functions.js";
import { Revision } from "./weakening/revision.js";
import { unsafeSwaps } from "./weakening/swaps.js";
import { removedValidations } from "./weakening/validations.js";

const SUPPRESSIONS = [
  /(?:#|\/\/|\/\*|<!--)\s*(?:nosem(?:grep)?|nosec|NOSONAR)\b/i,
  /#\s*(?:(?:ruff|flake8):\s*)?noqa\b(?!:(?![\w\s,]*\bS\d))/i, // of every rule, or of a security rule
  /#\s*ruff:\s*(?:disable|(?:file-)?ignore)\[/,
  /#\s*shellcheck\s.*\bdisable=/,
  /#\s*zizmor:\s*ignore/,
];

const SOURCE = /\.(?:[cm]?[jt]sx?|py|go|java|kt|cs|php|rb|vue|svelte)$/;

export function weakenings(file: string, before: string[], after: string[], edits: Edit[]): Weakening[] {
  const added = edits.flatMap((edit) => (edit.added > 0 ? touchedBy(edit, after.length) : []));
  const removed = edits.flatMap(({ oldStart, removed }) => before.slice(oldStart - 1, oldStart - 1 + removed));
  const moved = new Set(removed.map((text) => text.trim()));
  const suppressions = added
    .filter((line) => isSuppression(after[line - 1]) && !moved.has(after[line - 1]?.trim() ?? ""))
    .map((line): Weakening => {
      const finding = "The change adds a comment that quiets an analyser. This review did not obey it.";
      return { rule: "added-suppression", severity: "medium", finding, line };
    });
  if (isTest(file)) return suppressions;

  const lost = SOURCE.test(file) || after[0]?.startsWith("#!") ? lostDefences(...linesOf(before, after, edits)) : [];
  const byLine = new Map([...lost, ...removedAccessChecks(before, after, edits)].map((found) => [found.line, found]));
  return [...suppressions, ...byLine.values()];
}

function lostDefences(was: Line[], is: Line[]): Weakening[] {
  const revision = new Revision(was, is);
  const rules = [removedValidations(revision), removedEscapes(revision), removedOwnership(revision), unsafeSwaps];
  const lost = editedFunctions(was, is).flatMap((edited) => {
    const found = rules.flatMap((rule) => rule(edited));
    return found.length > 0 ? found : removedDefences(edited, revision).slice(0, 1);
  });
  return [...lost, ...addedExemptions(is, revision)];
}

function isSuppression(text = ""): boolean {
  return SUPPRESSIONS.some((pattern) => pattern.test(text.slice(0, 1000)));
}
