import { constants } from "node:os";
import { Lines } from "../contract/lines.js";

const QUOTED = /"([^"\n]{2,500})"|`([^`\n]{2,500})`|“([^“”\n]{2,500})”|(?<!\w)'([^'\n]{2,500})'(?!\w)/g;

/** Words that only a program would write. Ordinary names, such as PostgreSQL, macOS or Node.js, fit none of these. */
const IDENTIFIER_SHAPES = [
  /[a-z\d]_+[a-z\d]/i, // snake_case, CONSTANT_NAME
  /^[a-z]{2,}[A-Z][a-z]{2,}/, // camelCase
  /^([A-Z][a-z\d]+){3,}$/, // LongPascalCase
  /^[A-Z]\w+(Error|Exception|Service|Controller|Manager|Handler|Client|Factory)$/,
  /^[A-Z]{1,5}-?\d{4,}$/, // TS2345, ORA-00942
  /^\/[\w.-]+\/./, // an absolute path
  /\w\.(c|cc|conf|cpp|cs|go|h|java|json|kt|log|php|py|rb|rs|sh|sql|toml|tsx?|xml|ya?ml)$/,
  /^\d{1,3}(\.\d{1,3}){3}$/,
];

/** The first quoted string or identifier in `prose` that none of the sources holds. Case and spacing do not count. */
export function firstUngrounded(prose: string, sources: readonly string[]): string | undefined {
  const terms = [...quotesIn(prose), ...identifiersIn(prose)];
  if (terms.length === 0) return undefined;
  // Folded whole, a large text of short lines would take many times its size.
  const blocks = Array.from(new Lines(sources.join("\n")).blocks(), ([, block]) => fold(block));
  const known = blocks.filter(Boolean).join(" ");
  return terms.find((term) => !known.includes(fold(term)));
}

/** A writer may shorten a quote with an ellipsis, and close a sentence inside it. */
function quotesIn(prose: string): string[] {
  return [...prose.matchAll(QUOTED)]
    .flatMap((match) => (match[1] ?? match[2] ?? match[3] ?? match[4] ?? "").split(/\.{3}|…/))
    .map((part) => part.replace(/(\(\)|[\s.,;:!?]){1,5}$/, ""));
}

function identifiersIn(prose: string): string[] {
  const words = (prose.match(/[\w./-]{1,200}/g) ?? []).map((word) => word.replace(/[.-]{1,3}$/, ""));
  return words.filter(
    (word) => Object.hasOwn(constants.errno, word) || IDENTIFIER_SHAPES.some((shape) => shape.test(word)),
  );
}

function fold(text: string): string {
  return text
    .toLowerCase()
    .replace(/["'`“”‘’\\]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}
