// The lines of a failed build, read for what they say.
import { type PhraseName, phrasesIn } from "./phrases.js";
import type { Survey, SurveyedLine } from "./survey.js";

/** A line that is not blank. */
export interface BuildLine extends SurveyedLine {
  line: number;
  says: ReadonlySet<PhraseName>;
  /** It says what went wrong, and does not only announce, count or pass on a failure. */
  isReason: boolean;
}

const REASONS: PhraseName[] = ["failedTest", "assertion", "exception", "compileError", "crash"];
/** Ruby's frames, and those that a build tool puts its level before. */
const OTHER_FRAME = /:\d+:in [`'][^']+'$|^\[\w+\]\s+at \S/;

export function buildLinesOf(survey: Survey): BuildLine[] {
  return [...survey].flatMap(([line, surveyed]) => {
    const { text, routine, indent } = surveyed;
    if (indent < 0) return [];
    const above = survey.get(line - 1);
    const isQuotedSource = above !== undefined && /^\s+File "/.test(above.text) && indent > above.indent;
    const frame = surveyed.frame || isQuotedSource || OTHER_FRAME.test(text);
    const says = new Set(frame ? [] : phrasesIn(text).filter((name) => !routine || name === "passedTally"));
    if (says.has("failedTally")) says.delete("passedTally");
    if (says.has("gaveUp") || says.has("failedTally") || says.has("heading")) says.delete("failedTest");
    if (says.has("advice")) says.delete("assertion");
    const isReason = REASONS.some((name) => says.has(name)) && !says.has("warning");
    // V8 makes an object slow to read if it starts as a spread and then gains fields, so the new ones come first.
    return { line, says, isReason, ...surveyed, frame };
  });
}
