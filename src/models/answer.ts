import { parseJson } from "../contract/json.js";
import type { Reply } from "./model.js";

const END_OF_THOUGHTS = /<\/think(?:ing)?>/i;
const FENCE = /^[ \t]*```(?:json)?|```[ \t\r]*$/gim;

/**
 * Takes the answer out of what a model wrote. It may follow a think block, stand in a code fence, or be in the field
 * for thoughts when the content is empty. Anything else, such as two fences, is passed on for the validator to refuse.
 */
export function answerIn(content: unknown, thoughts: unknown, cut_off: boolean): Omit<Reply, "usage"> {
  const written = [content, thoughts].find((text): text is string => typeof text === "string" && text.trim() !== "");
  if (written === undefined || isJson(written)) return { text: written ?? "", cut_off, ignored_schema: false };

  const end = END_OF_THOUGHTS.exec(written);
  const said = end ? written.slice(end.index + end[0].length).trim() : written;
  if (isJson(said)) return { text: said, cut_off, ignored_schema: false };

  const [, fenced = "", ...rest] = said.split(FENCE);
  const text = rest.length === 1 && isJson(fenced) ? fenced.trim() : written;
  return { text, cut_off, ignored_schema: !cut_off };
}

function isJson(text: string): boolean {
  return "value" in parseJson(text);
}
