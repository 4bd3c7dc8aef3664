import type { HostFinding } from "../../contract/slice.js";
import type { Content } from "../content.js";
import { gradeSecrets } from "./grade.js";

const MAX_QUOTE_CHARS = 300;

/** A finding for each secret on the lines that were `added`. `text` is the file as it was before redaction. */
export function secretFindings(
  file: string,
  text: string,
  content: Content,
  added: { has(line: number): boolean },
): HostFinding[] {
  const secrets = content.secrets.filter(({ line }) => added.has(line));
  if (secrets.length === 0) return [];
  const doubtAbout = gradeSecrets(file, text);
  const distinct = secrets.filter(({ line, kind }, index) => {
    const previous = secrets[index - 1];
    return previous?.kind !== kind || line - previous.line > (kind === "private-key" ? 1 : 0);
  });
  return distinct.map(({ line, kind }) => {
    const marker = `[REDACTED:${kind}]`;
    const whole = content.binary ? marker : (content.lines.at(line - 1) ?? "").replace(/\n$/, "");
    const from = whole.length > MAX_QUOTE_CHARS ? Math.max(0, whole.indexOf(marker) - MAX_QUOTE_CHARS / 2) : 0;
    const doubt = doubtAbout(line, kind);
    const finding = doubt
      ? `A secret (${kind}) may be written in this file, but ${doubt}. Check that it is not real.`
      : `A secret (${kind}) is written in this file. Remove it, and revoke it if it is real.`;
    const quoted = whole.slice(from, from + MAX_QUOTE_CHARS);
    return { rule: "secret", severity: doubt ? "low" : "high", finding, file, line, text: quoted };
  });
}
