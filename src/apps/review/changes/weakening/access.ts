// A check of who is asking, which a change takes away or turns off.
import type { Edit } from "../edits.js";
import { countIn, type EditedFunction, isComment, type Line, type Weakening } from "./functions.js";
import type { Revision } from "./revision.js";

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

const ASKER = String.raw`(?:\breq(?:uest)?\.(?:session\.)?user|\bsession\.user|\bstate\.user|\bg\.user|\bclaims\.|\b[cC]urrent_?[uU]ser|\bprincipal\b|\bauth\(\)->|\bAuth::)`;
const OWNER = String.raw`\b(?:get)?(?:owner|user|author|account|tenant|customer|org(?:ani[sz]ation)?|created_?by)(?:_?id)?\b`;
/** A record is looked up by who is asking, or is compared with them. */
const OWNERSHIP = new RegExp(
  [
    String.raw`\b(?:get\w*|find\w*|filter\w*|where|delete\w*|update\w*)\b.*${OWNER}["']?\s*(?:=>?|:|,)\s*(?:self\.)?${ASKER}`,
    String.raw`\.${OWNER}[\w.()]*(?:\s*[!=]==?\s*|\.equals\()(?:self\.)?(?:${ASKER}|user(?:\.|_)?id\b)`,
    String.raw`${ASKER}[\w.()]*\s*[!=]==?\s*\w+\.${OWNER}`,
    String.raw`\bAND\s+(?:\w+\.)?${OWNER}\s*=\s*(?:\?|\$\d|%s|:\w)`,
    String.raw`\bcurrent_user\.\w+\.find`,
  ].join("|"),
  "i",
);
/** What lets anyone in, or lets another site send the request. */
const EXEMPTION =
  /^\s*(?:@(?:csrf_exempt|csrf\.exempt|login_not_required|Public\(\)|PermitAll)|\[AllowAnonymous\]|skip_before_action :(?:auth|require_|verify_authenticity)|skip_forgery_protection)|\bpermission_classes\W+(?:permissions\.)?AllowAny\b|\bcsrf\(\)\.disable\(\)/;

export function removedOwnership(revision: Revision): (edited: EditedFunction) => Weakening[] {
  if (GUARDS.some((guard) => revision.gains(guard))) return () => [];
  return ({ was, is, removed }) => {
    const gone = removed
      .flatMap((index) => was[index] ?? [])
      .find(({ text }) => !isComment(text) && OWNERSHIP.test(text));
    if (!gone || revision.adds(gone.text) || countIn(is, OWNERSHIP) > 0) return [];
    // If the new lines still speak of who is asking, the check has only changed its form.
    if (is.some(({ edited, text }) => edited && new RegExp(`${ASKER}|${OWNER}\\s*[=:,)]`, "i").test(text))) return [];
    const finding = "The change removes the check that this record belongs to who is asking.";
    return [{ rule: "removed-check", severity: "high", finding, line: gone.line }];
  };
}

/** New code may well be public. One line added to code that was there opens what was closed. */
export function addedExemptions(is: Line[], revision: Revision): Weakening[] {
  if (!revision.gains(EXEMPTION)) return [];
  const isOld = (line: Line | undefined) => line !== undefined && !line.edited && line.text !== "";
  return is.flatMap(({ text, edited, line }, index): Weakening[] => {
    const isAlone = isOld(is[index + 1]) || (isOld(is[index - 1]) && !is[index + 1]?.edited);
    if (!edited || !isAlone || !EXEMPTION.test(text)) return [];
    const finding = "The change turns off a check of who is asking, for code that had it.";
    return [{ rule: "removed-check", severity: "high", finding, line }];
  });
}

export function removedAccessChecks(before: string[], after: string[], edits: Edit[]): Weakening[] {
  const removedBy = ({ oldStart, removed }: Edit) => before.slice(oldStart - 1, oldStart - 1 + removed);
  const addedBy = ({ newStart, added }: Edit) => after.slice(newStart - 1, newStart - 1 + added);
  // With a check added anywhere in the file, the old one has most likely moved.
  if (edits.some((edit) => addedBy(edit).some(isGuard))) return [];
  return edits
    .filter((edit) => edit.removed <= MAX_EDIT_LINES && edit.added <= edit.removed && removedBy(edit).some(isGuard))
    .filter((edit) => edit.added > 0 || !removedBy(edit).some((text) => DEFINITION.test(text)))
    .map(({ newStart }): Weakening => {
      const finding = "The change removes a check of identity or permission here, and adds none to this file.";
      return { rule: "removed-check", severity: "high", finding, line: Math.min(newStart, after.length) };
    });
}

function isGuard(text: string): boolean {
  return GUARDS.some((pattern) => pattern.test(text.slice(0, 1000))) && !NOT_A_USE.test(text);
}
