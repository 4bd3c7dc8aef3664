import * as z from "zod";
import { parseJson } from "../contract/json.js";
import type { Citation } from "../contract/slice.js";
import { clip } from "../contract/text.js";
import { CHECKS, type Standard } from "./checks.js";
import { lookUpIn, referenceTo } from "./citations.js";
import { claimsIn } from "./claims.js";
import type { Output } from "./output.js";

export const answer = z.object({ text: z.string(), cut_off: z.boolean() });
export type Answer = z.infer<typeof answer>;

export type Verdict =
  | { accepted: true; value: unknown; citations: Citation[] }
  /** `value` is as much of the answer as could be read. */
  | { accepted: false; check: string; reason: string; value?: unknown };

/**
 * Judges an answer. In an accepted result, citations name inputs as reports do.
 * With no `output`, the answer is a command's text, and is kept as it is.
 */
export async function validate(answer: Answer, output: Output | undefined, standard: Standard): Promise<Verdict> {
  if (!output) return { accepted: true, value: { stdout: answer.text }, citations: [] };
  if (answer.cut_off) return rejected("cut-off", "the answer was cut off before its end", answer.text);
  const json = parseJson(answer.text);
  if ("problem" in json) return rejected("malformed", `malformed answer: it ${json.problem}`, answer.text);
  const parsed = await output.parse(json.value);
  if ("problem" in parsed)
    return rejected("schema", `the answer does not fit the schema: ${parsed.problem}`, json.value);

  const { value } = parsed;
  const claims = claimsIn(value);
  const lookUp = lookUpIn(standard.windows);
  for (const check of CHECKS) {
    const reason = check.run({ value, claims }, { ...standard, lookUp });
    if (reason) return rejected(check.name, reason, value);
  }

  const citations = new Map<string, Citation>();
  for (const { evidence } of claims) {
    const cited = evidence.flatMap((reference) => lookUp(reference) ?? []);
    for (const { file, line, text } of cited) citations.set(`${file}:${line}`, { file, line, text });
    evidence.splice(0, evidence.length, ...new Set(cited.map(referenceTo)));
  }
  return { accepted: true, value, citations: [...citations.values()] };
}

function rejected(check: string, reason: string, value: unknown): Verdict {
  return { accepted: false, check, reason: clip(reason, 600), value };
}
