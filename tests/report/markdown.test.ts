import fc from "fast-check";
import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { expect, test } from "vitest";
import { markdownReport } from "../../src/report/markdown.js";
import { prose } from "../../src/report/markdown-text.js";
import { CAVEAT } from "../../src/report/outline.js";
import { HOSTILE, largeRun, sampleRun } from "./sample.js";

/** What a forge links after it has parsed the page, wherever that is not in code. */
const LINKED_LATER = /@\w|[#!~%]\d|GH-\d|:\w+:|\$|[0-9a-f]{7}|^\/\w/m;

function render(markdown: string): string {
  return micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] });
}

/** The page's tags and its text, without what is in code. Paragraphs may come and go with the text. */
function effectsOf(markdown: string) {
  const page = render(markdown).replace(/<code[^>]*>[^<]*<\/code>/g, " ");
  return { tags: page.match(/<(?!\/?p>)[^>]*>/g), linked: LINKED_LATER.exec(page.replace(/<[^>]*>/g, ""))?.[0] };
}

const calm = effectsOf(markdownReport(sampleRun()));

test("has the outcome, the findings with their lines, and what is missing", () => {
  const report = markdownReport(sampleRun());
  for (const part of [
    "**Failed and incomplete: 1 finding at or above high.**",
    "**HIGH** · injection · `src/plain.js:12` · confirmed by `big:7b` · fingerprint `0123456789abcdef`",
    "src/plain.js:12  cited plain",
    "`s1.count` on `src/plain.js:8-16`",
    "`s2.injection` on `src/plain.js:60-69` needs a person",
    "**Not read, so the run is incomplete:** `plain`",
    "Workers read 9 of 100 lines",
    "Suppressed: 1 finding.",
    CAVEAT,
  ]) {
    expect(report).toContain(part);
  }
  expect(report).not.toContain("accepted risk");
  expect(calm.linked).toBeUndefined();
});

test.each(HOSTILE.slice(1, 6))("%j takes effect where it is not guarded", (text) => {
  expect(effectsOf(text).tags).not.toBeNull();
});

test.each([...HOSTILE, "`".repeat(300), "1. one", "---", "    code"])("%j takes no effect in the report", (text) => {
  expect(effectsOf(markdownReport(sampleRun(text)))).toEqual(calm);
});

test("no mix of marks takes effect, and all of it stays readable", () => {
  const marks = [..."`\\*_~[]()<>!#@&|:$-+=.'\"/ \n", " ", " ", "a", "1", "www", "http://a.bc", "```", "<b>", "&amp;"];
  const texts = fc.array(fc.constantFrom(...marks), { size: "medium" }).map((parts) => parts.join(""));
  const entities = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
  const shown = (text: string) =>
    render(prose(text))
      .replace(/<[^>]*>/g, "")
      .replace(/&\w+;/g, (name) => entities[name]);
  fc.assert(
    fc.property(texts, (text) => {
      expect(effectsOf(prose(text))).toEqual({ tags: null, linked: undefined });
      expect(shown(text)).toBe(text.replace(/\s+/g, " ").trim());
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("fits in a comment, and says what it leaves out", () => {
  const report = markdownReport(largeRun(1000, `<b> ${"界".repeat(200)} `.repeat(10)));
  expect(Buffer.byteLength(report)).toBeLessThan(65_536);
  expect(report).toMatch(/\*\*HIGH\*\*.*… and 99\d more.*### Coverage.*Digest/s);
  expect(render(report)).not.toContain("<b>");
});
