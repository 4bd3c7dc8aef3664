import { ASSIGNMENTS } from "./assignments.js";
import { COMMANDS } from "./commands.js";
import { DATABASES } from "./databases.js";
import { HEADERS } from "./headers.js";
import { privateKeySpans } from "./private-keys.js";
import { type Rule, type Span, spansOf } from "./rule.js";
import { TOKENS } from "./tokens.js";

export const RULES: readonly Rule[] = [...TOKENS, ...HEADERS, ...DATABASES, ...ASSIGNMENTS, ...COMMANDS];

/** Sorted and disjoint. Of two that start together, the rule that is listed first names the kind. */
export function findSecrets(text: string): Span[] {
  const all = [...privateKeySpans(text), ...RULES.flatMap((rule) => [...spansOf(rule, text)])];
  const merged: Span[] = [];
  for (const span of all.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else merged.push(span);
  }
  return merged;
}
