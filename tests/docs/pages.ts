// The manual, in the pieces that can be checked.
import { readdirSync, readFileSync } from "node:fs";
import { split } from "shlex";

const FENCE = /^ *```(\w*)\n(.*?)^ *```$/gms;

export interface Page {
  path: string;
  /** Without its blocks of code. */
  prose: string;
  spans: string[];
  blocks: { language: string; code: string }[];
}

export function pageOf(path: string, text = readFileSync(path, "utf8")): Page {
  const prose = text.replace(FENCE, "");
  const spans = [...prose.matchAll(/(`+)(.+?)\1/gs)].map(([, , span]) =>
    span.replace(/\s+/g, " ").replaceAll("\\|", "|"),
  );
  return { path, prose, spans, blocks: [...text.matchAll(FENCE)].map(([, language, code]) => ({ language, code })) };
}

export const PAGES = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
].map((path) => pageOf(path));

/** The arguments of each call of porthole in a page's blocks. In a transcript, only the lines after a prompt are commands. */
export function commandsIn({ blocks }: Page): string[][] {
  return blocks.flatMap(({ language, code }) => {
    const lines = code.replaceAll("\\\n", " ").split("\n");
    const typed = ["sh", "bash", "yaml"].includes(language) ? lines : lines.filter((line) => line.startsWith("$ "));
    return typed.flatMap((line) => {
      const call = /(?:^\s*|[|&$] |run: |npx |=\S* )porthole ([a-z-].*)/.exec(line)?.[1];
      if (call === undefined) return [];
      const words = split(call.replace(/\$\{\{.*?\}\}/g, "1").replace(/\s+# .*/, ""));
      const end = words.findIndex((word) => /^(\d?[<>]|\|\|?$|&&$)/.test(word));
      return [end === -1 ? words : words.slice(0, end)];
    });
  });
}
