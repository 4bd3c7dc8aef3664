import { ASSIGNMENTS } from "./assignments.js";
import { COMMANDS } from "./commands.js";
import { DATABASES } from "./databases.js";
import { HEADERS } from "./headers.js";
import { SECRET_NAME } from "./names.js";
import { privateKeySpans } from "./private-keys.js";
import { type Rule, type Span, spansOf } from "./rule.js";
import { TOKENS } from "./tokens.js";

export const RULES: readonly Rule[] = [...TOKENS, ...HEADERS, ...DATABASES, ...ASSIGNMENTS, ...COMMANDS];

/** The rules for a value that is given a secret's name take most of the time to compile, and most short texts have no such name. */
const ANY_NAME = new RegExp(SECRET_NAME, "i");
const NAMELESS = RULES.filter((rule) => !(ASSIGNMENTS.includes(rule) && rule.pattern.source.includes(ANY_NAME.source)));

/** Sorted and disjoint. Of two that start together, the rule that is listed first names the kind. */
export function findSecrets(text: string): Span[] {
  const rules = ANY_NAME.test(text) ? RULES : NAMELESS;
  const all = [...privateKeySpans(text), ...rules.flatMap((rule) => [...spansOf(rule, text)])];
  const merged: Span[] = [];
  for (const span of all.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else merged.push(span);
  }
  return merged;
}
