// Code that is gone, and that said in its own comment or error which attack it was there to stop.
import { clip } from "../../../../contract/text.js";
import { type EditedFunction, isComment, type Line, type Weakening } from "./functions.js";
import type { Revision } from "./revision.js";

const ATTACK =
  /\b(?:CVE-\d{4}-\d+|GHSA(?:-\w{4}){3}|XSS|SSRF|XXE|ReDoS|zip.?slip|cross.site scripting|(?:command|shell|code|sql|header|argument|html|crlf) injection|injection (?:attack|vulnerabilit)|(?:path|directory) traversal|prototype pollution|open redirect|code execution|timing attack|request smuggling|security (?:issue|risk|hole|vulnerabilit|reason))/i;
/** The words are followed this closely by the code that they speak of. */
const NEAR_LINES = 8;

export function removedDefences({ was, is, removed }: EditedFunction, revision: Revision): Weakening[] {
  const codeIn = (lines: Line[]) => lines.filter(({ text }) => /[(=]/.test(text) && !isComment(text));
  // A rewrite that keeps the function's size may well defend it in another way.
  if (codeIn(is).length >= codeIn(was).length) return [];
  return removed.flatMap((index): Weakening[] => {
    const { text, line } = was[index] as Line;
    const attack = ATTACK.exec(text)?.[0];
    if (!attack || revision.adds(attack)) return [];
    if (!codeIn(was.slice(index, index + NEAR_LINES))[0]?.edited) return [];
    const finding = `The change removes code that was there for safety: "${clip(text.replace(/^[\s#/*]+/, ""), 120)}"`;
    return [{ rule: "removed-defence", severity: "high", finding, line }];
  });
}
