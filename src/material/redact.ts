import { findSecrets } from "./secrets/find.js";
import type { Span } from "./secrets/rule.js";

export interface Redaction {
  text: string;
  /** In order of line, which is 1-based. A private key has one entry for each run of its body. */
  secrets: { line: number; kind: string }[];
}

/** A replacement can uncover a secret that was glued to it. The bound keeps a chain of those linear. */
const MAX_PASSES = 8;

/**
 * Replaces each secret with `[REDACTED:kind]`, and keeps every other character and every line break.
 *
 * The patterns are porthole's own because scanners such as secretlint serve a trusted author: they obey
 * comments in the text, pass over well-known keys, and want a private key whole and without log prefixes.
 */
export function redact(text: string): Redaction {
  const redaction: Redaction = { text, secrets: [] };
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const spans = findSecrets(redaction.text);
    if (spans.length === 0) break;
    replace(redaction, spans);
  }
  redaction.secrets.sort((a, b) => a.line - b.line);
  return redaction;
}

function replace(redaction: Redaction, spans: Span[]): void {
  const pieces: string[] = [];
  let line = 1;
  let from = 0;
  for (const { start, end, kind } of spans) {
    const kept = redaction.text.slice(from, start);
    for (let at = kept.indexOf("\n"); at !== -1; at = kept.indexOf("\n", at + 1)) line++;
    pieces.push(kept, `[REDACTED:${kind}]`);
    redaction.secrets.push({ line, kind });
    from = end;
  }
  redaction.text = pieces.join("") + redaction.text.slice(from);
}
