// A team's own Semgrep rules.
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { PortholeError } from "../../contract/errors.js";
import { readDocument } from "../../material/document.js";
import { parseOrThrow } from "../../material/mistake.js";
import type { SemgrepRules } from "./analysers.js";

const RULES_FILE = /\.(?:ya?ml|json)$/i;
/** Semgrep's own tests lie beside the rules, and so may a repository's settings. */
const NOT_RULES = /\.(?:test|fixed)\.\w+$|(?:^|[\\/])\./;

const rule = z.looseObject({
  id: z.string(),
  languages: z.array(z.string()),
  paths: z.looseObject({ include: z.array(z.string()).optional() }).optional(),
});
const rulesFile = z.object({ rules: z.array(rule).min(1) });

/** Reads files of rules, and all such files under folders. */
export async function loadSemgrepRules(...paths: string[]): Promise<SemgrepRules[]> {
  const files = (await Promise.all(paths.map(filesAt))).flat();
  const remedy = "Correct it. Semgrep's manual describes a file of rules.";
  return Promise.all(files.map((file) => readDocument(file, (data) => parseOrThrow(rulesFile, data), remedy)));
}

async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return [path];
  const names = (await readdir(path, { recursive: true })).filter(
    (name) => RULES_FILE.test(name) && !NOT_RULES.test(name),
  );
  if (names.length > 0) return names.sort().map((name) => join(path, name));
  throw new PortholeError("usage", `${path} holds no Semgrep rules.`, "Put them there as .yaml, .yml or .json files.");
}
