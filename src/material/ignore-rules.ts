import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import ignore, { type Ignore } from "ignore";
import { decode } from "./decode.js";

const IGNORE_FILES = [".gitignore", ".portholeignore"];
const MAX_IGNORE_FILE_BYTES = 2 ** 20;
/** Matching takes the depth of a path to the power of the number of `**` in a rule. A rule with more is passed over. */
const MAX_GLOBSTARS = 3;

type IsIgnored = (relative: string, isDirectory: boolean) => boolean;

/** The rules of one folder. `prefix` is its path from the base, with a final slash. */
interface Level {
  prefix: string;
  rules: Ignore;
}

/**
 * Applies the ignore files from `base` downwards as git does: the deepest rule that matches wins.
 * A folder that is asked about was entered, so it counts as wanted even if a rule names it.
 */
export function ignoreFilesUnder(base: string): IsIgnored {
  const known = new Map<string, Level[]>();

  function levelsIn(folder: string): Level[] {
    const cached = known.get(folder);
    if (cached) return cached;
    const prefix = folder === "." ? "" : `${folder}/`;
    const above = folder === "." ? [] : levelsIn(posix.dirname(folder)).map((level) => admit(level, prefix));
    const own = IGNORE_FILES.map((name) => readRules(join(base, folder, name))).filter(Boolean);
    const levels = own.length > 0 ? [{ prefix, rules: rulesOf(withoutSlowRules(own.join("\n"))) }, ...above] : above;
    known.set(folder, levels);
    return levels;
  }

  return (relative, isDirectory) => {
    for (const { prefix, rules } of levelsIn(posix.dirname(relative))) {
      const { ignored, unignored } = rules.test(relative.slice(prefix.length) + (isDirectory ? "/" : ""));
      if (ignored || unignored) return ignored;
    }
    return false;
  };
}

export function rulesOf(patterns: string | string[] | Ignore): Ignore {
  // Without `allowRelativePaths`, a file named "..." would throw.
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
}

function withoutSlowRules(text: string): string[] {
  return text.split(/\r?\n/).filter((rule) => rule.split("**").length - 1 <= MAX_GLOBSTARS);
}

function admit(level: Level, folder: string): Level {
  const path = folder.slice(level.prefix.length);
  if (!level.rules.ignores(path)) return level;
  return { prefix: level.prefix, rules: rulesOf(level.rules).add(`!/${path.replace(/[\\*?[\]]/g, "\\$&")}`) };
}

/** An ignore file that is missing, a link, a FIFO or huge ignores nothing. */
function readRules(path: string): string {
  let descriptor: number;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch {
    return "";
  }
  try {
    const stats = fstatSync(descriptor);
    return stats.isFile() && stats.size <= MAX_IGNORE_FILE_BYTES ? decode(readFileSync(descriptor)).text : "";
  } finally {
    closeSync(descriptor);
  }
}
