import { UNPRINTABLE } from "../contract/text.js";

/** One argument of a command that a person is to paste. It holds nothing that printing would alter. */
export function shellWord(word: string): string {
  if (/^[\w./=-]+$/.test(word)) return word;
  if (word.search(UNPRINTABLE) < 0) return `'${word.replaceAll("'", `'\\''`)}'`;
  const octal = (char: string) => [...Buffer.from(char)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`);
  return `$'${word.replace(/['\\]/g, "\\$&").replace(UNPRINTABLE, (char) => octal(char).join(""))}'`;
}

/** A path that no program takes for an option. */
export function pathWord(path: string): string {
  return shellWord(path.startsWith("-") ? `./${path}` : path);
}
