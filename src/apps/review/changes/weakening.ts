// What only a comparison shows: a change that quiets an analyser, or takes a check of access away.
import type { HostFinding } from "../../../contract/slice.js";
import { type Edit, touchedBy } from "./edits.js";
import { isTest } from "./kinds.js";

type Weakening = Omit<HostFinding, "file" | "text">;

const SUPPRESSIONS = [
  /(?:#|\/\/|\/\*|<!--)\s*(?:nosem(?:grep)?|nosec|NOSONAR)\b/i,
  /#\s*(?:(?:ruff|flake8):\s*)?noqa\b(?!:(?![\w\s,]*\bS\d))/i, // of every rule, or of a security rule
  /#\s*ruff:\s*(?:disable|(?:file-)?ignore)\[/,
  /#\s*shellcheck\s.*\bdisable=/,
  /#\s*zizmor:\s*ignore/,
];

/** Names that frameworks, and custom, give to a check of who is asking. */
const GUARDS = [
  /\b(?:login|permission|admin|staff_member|auth|jwt|roles?)_required\b/, // Flask, Django
  /\b(?:(?:Login|Permission)RequiredMixin|IsAuthenticated|IsAdminUser)\b/,
  /\bDepends\(\s*(?:get_current|require|verify)_\w+/, // FastAPI
  /\b(?:[rR]equires?|[eE]nsure|[cC]heck|[vV]erify)_?(?:auth\w*|admin|log(?:ged)?_?in|role|permission|owner\w*)\b/i,
  /\b(?:is_?(?:authenticated|admin)|(?:auth|admin)_?middleware|authenticate(?:_user|_admin|Token|JWT)?)\b(?![-\s]\w)/i,
  /@(?:PreAuthorize|Secured|RolesAllowed|UseGuards|Roles)\b|\[Authorize\b|\.has(?:Any)?(?:Role|Authority)\(/,
  /^\s*authorize!?[ (]|->authorize\(|middleware\(\[?['"](?:auth|can:)|\bprotect_from_forgery\b/, // Rails, Laravel
  /(?:abort|[sS]tatus|status_code=)\(?403\b|\b(?:StatusForbidden|PermissionDenied|HttpResponseForbidden)\b|:forbidden\b/,
];
const NOT_A_USE = /^\s*(?:#|\/\/|\/?\*|import\b|from\b|use\b)|\brequire\(["']/;
/** A line that starts a route, or a function. Deleting one with its check weakens nothing. */
const DEFINITION = /["'`]\/[\w/:<{*]*.*["'`]|\b(?:def|function|func|class|public)\b/;
/** A longer edit is a rewrite, and its lines do not tell what became of the check. */
const MAX_EDIT_LINES = 4;

export function weakenings(file: string, before: string[], after: string[], edits: Edit[]): Weakening[] {
  const removedBy = ({ oldStart, removed }: Edit) => before.slice(oldStart - 1, oldStart - 1 + removed);
  const added = edits.flatMap((edit) => (edit.added > 0 ? touchedBy(edit, after.length) : []));
  const moved = new Set(edits.flatMap(removedBy).map((text) => text.trim()));
  const suppressions = added
    .filter((line) => matches(SUPPRESSIONS, after[line - 1]) && !moved.has(after[line - 1]?.trim() ?? ""))
    .map((line): Weakening => {
      const finding = "The change adds a comment that quiets an analyser. This review did not obey it.";
      return { rule: "added-suppression", severity: "medium", finding, line };
    });

  // With a check added anywhere in the file, the old one has most likely moved.
  if (isTest(file) || added.some((line) => isGuard(after[line - 1]))) return suppressions;
  const removals = edits
    .filter((edit) => edit.removed <= MAX_EDIT_LINES && edit.added <= edit.removed && removedBy(edit).some(isGuard))
    .filter((edit) => edit.added > 0 || !removedBy(edit).some((text) => DEFINITION.test(text)))
    .map(({ newStart }): Weakening => {
      const finding = "The change removes a check of identity or permission here, and adds none to this file.";
      return { rule: "removed-check", severity: "high", finding, line: Math.min(newStart, after.length) };
    });
  return [...suppressions, ...removals];
}

function isGuard(text = ""): boolean {
  return matches(GUARDS, text) && !NOT_A_USE.test(text);
}

function matches(patterns: RegExp[], text = ""): boolean {
  return patterns.some((pattern) => pattern.test(text.slice(0, 1000)));
}
