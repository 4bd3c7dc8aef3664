import { stripVTControlCharacters } from "node:util";
import { clip } from "../contract/text.js";

const SIGN_OF_FAILURE = /\b(fail(s|ed|ing|ures?)?|fatal|panic(ked)?|not ok|not found)\b|error\b|exception\b|[✕✖✗]/i;
const ALL_CLEAR = /\b(0|no) (errors?|fail\w*)|^(ok\b|[✓✔])/i;

const MAX_FAILURES = 4;
const MAX_LINE_CHARS = 160;

/** What to quote of a failed program's outputs: the first lines that tell of a failure, and how each output ends. */
export function tellingLines(...outputs: string[]): string[] {
  const lines = outputs.map((output) =>
    stripVTControlCharacters(output)
      .split(/[\r\n]/)
      .map((line) => clip(line.trim(), MAX_LINE_CHARS))
      .filter((line) => /[\p{L}\d]/u.test(line)),
  );
  const failures = lines.flat().filter((line) => SIGN_OF_FAILURE.test(line) && !ALL_CLEAR.test(line));
  const endings = lines.flatMap((own) => own.slice(failures.length > 0 ? -1 : -3));
  return [...new Set([...failures.slice(0, MAX_FAILURES), ...endings])];
}
