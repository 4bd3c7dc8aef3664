import { readFile } from "node:fs/promises";
import { messageOf, PortholeError, systemCode } from "../contract/errors.js";
import { decode } from "./decode.js";
import { Mistakes } from "./mistake.js";

/** YAML's guard against a file that expands without end counts uses of anchors, and by default allows only 100. */
const MAX_ALIAS_COUNT = 10_000;
/** Text that is copied from a web page or a chat brings these. They look like spaces, and YAML takes them for letters. */
const ODD_SPACE = /[\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000]/;
const ODD_SPACE_IN_SYNTAX = new RegExp(`^[^#\\n]*?(?:^|[-:,[{]) *${ODD_SPACE.source}`, "m");

type Use<T> = (data: unknown) => T | Promise<T>;

/** Reads a YAML or JSON file that the operator named, and reports any mistake that `use` finds with its line. */
export async function readDocument<T>(path: string, use: Use<T>, remedy?: string): Promise<T> {
  const text = await readText(path);
  if (!ODD_SPACE.test(text)) return interpret(path, text, use, remedy);

  // Such a space is at home in a sentence. It is blamed for a mistake that a plain one would mend or change,
  // and for a name or a value that it has become the start of.
  const result = await interpret(path, text, use, remedy).catch(async (error: unknown) => {
    const plain = text.replace(new RegExp(ODD_SPACE, "g"), (space) => (/[\u200b\u2060]/.test(space) ? "" : " "));
    const otherwise = await interpret(path, plain, use, remedy).then(() => undefined, messageOf);
    throw otherwise === messageOf(error) ? error : oddSpaceIn(path, text);
  });
  const startsString = new RegExp(`[[{,:]"${ODD_SPACE.source}`).test(JSON.stringify(result));
  const isQuoted = new RegExp(`["']${ODD_SPACE.source}`).test(text);
  if (startsString && !isQuoted && ODD_SPACE_IN_SYNTAX.test(text)) throw oddSpaceIn(path, text);
  return result;
}

function oddSpaceIn(path: string, text: string): PortholeError {
  const syntax = ODD_SPACE_IN_SYNTAX.exec(text);
  const at = syntax ? syntax.index + syntax[0].length - 1 : text.search(ODD_SPACE);
  const code = text.charCodeAt(at).toString(16).toUpperCase().padStart(4, "0");
  const name = code === "00A0" ? "a non-breaking space" : "an unusual space";
  const [line, column] = [text.slice(0, at).split("\n").length, at - text.lastIndexOf("\n", at)];
  return new PortholeError(
    "usage",
    `${path}:${line}: Column ${column} holds ${name} (U+${code}), which YAML and JSON do not take for a space.`,
    "Replace it, and any others, with a plain space. They often come with text that is copied from a web page.",
  );
}

async function interpret<T>(path: string, text: string, use: Use<T>, remedy?: string): Promise<T> {
  const { isMap, isNode, isScalar, LineCounter, parseDocument } = (await import("yaml")).default;
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const place = (offset = 0) => `${path}:${lineCounter.linePos(offset).line}`;

  function locate(keys: readonly PropertyKey[]): string {
    if (keys.length === 0) return place(document.contents?.range[0]);
    const parent = document.getIn(keys.slice(0, -1), true);
    const pair = isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === keys.at(-1)) : undefined;
    const node = pair?.key ?? document.getIn(keys, true);
    return isNode(node) ? place(node.range?.[0]) : locate(keys.slice(0, -1));
  }

  const [syntax] = document.errors;
  if (syntax && text.trimStart().startsWith("```"))
    throw new PortholeError("usage", `${path}:1: It starts with a Markdown code fence.`, "Remove the lines with ```.");
  if (syntax)
    throw new PortholeError("usage", `${place(syntax.pos[0])}: ${syntax.message}`, "Correct the YAML or JSON there.");
  let data: unknown;
  try {
    data = document.toJS({ maxAliasCount: MAX_ALIAS_COUNT });
  } catch (cause) {
    if (/excessive alias/i.test(messageOf(cause))) {
      const message = `${path}: Its anchors expand more than ${MAX_ALIAS_COUNT.toLocaleString("en-US")} times.`;
      throw new PortholeError("usage", message, "Use fewer aliases inside anchors.", { cause });
    }
    throw new PortholeError(
      "usage",
      `${path}: ${messageOf(cause)}`,
      "Correct the YAML, and quote a value that starts with *.",
      { cause },
    );
  }
  if (data === null) throw new PortholeError("usage", `${path} is empty.`, remedy ?? "Start it with `version: 1`.");
  try {
    return await use(data);
  } catch (error) {
    throw error instanceof Mistakes ? new Mistakes(error.mistakes, locate, remedy) : error;
  }
}

/** Editors on Windows write a byte-order mark, and PowerShell writes UTF-16. */
export async function readText(path: string): Promise<string> {
  const bytes = await readFile(path).catch((cause: unknown) => {
    const why =
      { ENOENT: "there is no such file", EISDIR: "it is a folder" }[systemCode(cause) ?? ""] ?? messageOf(cause);
    throw new PortholeError("usage", `Cannot read ${path}: ${why}.`, "Check the path.", { cause });
  });
  const { text, encoding } = decode(bytes);
  // A guess at an older encoding could change a command or a pattern without a word.
  if (!encoding.startsWith("utf")) throw new PortholeError("usage", `${path} is not UTF-8 text.`, "Save it as UTF-8.");
  return text.replace(/\r\n?/g, "\n");
}
