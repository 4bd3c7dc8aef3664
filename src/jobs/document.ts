import { readFile } from "node:fs/promises";
import { messageOf, PortholeError, systemCode } from "../contract/errors.js";
import { decode } from "../material/decode.js";
import { Mistakes } from "./mistake.js";

/** Reads a YAML or JSON file that the operator named, and reports any mistake that `use` finds with its line. */
export async function readDocument<T>(
  path: string,
  use: (data: unknown) => T | Promise<T>,
  remedy?: string,
): Promise<T> {
  const { isMap, isNode, isScalar, LineCounter, parseDocument } = (await import("yaml")).default;
  const lineCounter = new LineCounter();
  const document = parseDocument(await readText(path), { lineCounter, prettyErrors: false, merge: true });
  const place = (offset = 0) => `${path}:${lineCounter.linePos(offset).line}`;

  function locate(keys: readonly PropertyKey[]): string {
    if (keys.length === 0) return place(document.contents?.range[0]);
    const parent = document.getIn(keys.slice(0, -1), true);
    const pair = isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === keys.at(-1)) : undefined;
    const node = pair?.key ?? document.getIn(keys, true);
    return isNode(node) ? place(node.range?.[0]) : locate(keys.slice(0, -1));
  }

  const [syntax] = document.errors;
  if (syntax)
    throw new PortholeError("usage", `${place(syntax.pos[0])}: ${syntax.message}`, "Correct the YAML or JSON there.");
  let data: unknown;
  try {
    data = document.toJS();
  } catch (cause) {
    throw new PortholeError(
      "usage",
      `${path}: ${messageOf(cause)}`,
      "Correct the YAML, and quote a value that starts with *.",
      { cause },
    );
  }
  if (data === null) throw new PortholeError("usage", `${path} is empty.`, "Start it with `version: 1`.");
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
