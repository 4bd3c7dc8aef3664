// Which package, and which changed line, a difference is laid to.
import type { Citation } from "../../../contract/slice.js";
import type { Origin } from "../../../contract/watch.js";
import type { Difference } from "./compare.js";

export interface ChangedFile {
  file: string;
  lines: string[];
  /** The numbers of the lines that the change wrote. */
  changed: number[];
}

export interface Blame {
  origin?: Origin;
  line?: Citation;
  /** The change is this one version, and its lock. */
  isBump?: boolean;
}

const MANIFEST =
  /(?:^|\/)(?:package\.json|pyproject\.toml|setup\.(?:py|cfg)|(?:[^/]*(?:requirements|constraints)[^/]*|requirements\/[^/]+)\.(?:txt|in|pip))$/;
const LOCK = /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(?:yarn|uv|poetry)\.lock)$/;
/** How far above a line of a lock the name of its entry may be. */
const ENTRY_LINES = 4;

/**
 * The best of: a suspect whose version the change sets, the project's own script if the change edits it, and the
 * change's first line. A dependency of a dependency may have no line of its own.
 */
export function blame({ origins = [], script }: Difference, files: readonly ChangedFile[]): Blame {
  const lists = [MANIFEST, LOCK].flatMap((kind) => files.filter(({ file }) => kind.test(file)));
  for (const origin of origins) {
    const line = firstOf(lists, (lines, at) => isAbout(origin.package, lines, at));
    if (line) return { origin, line };
  }
  const origin = origins.find(({ installing }) => installing);
  const own = origin ? [] : files.filter(({ file }) => file === script);
  const pins = firstOf(lists, (lines, at) => /\d/.test(lines[at] ?? "") && !/^\W*version\b/.test(lines[at] ?? ""));
  const written = files.flatMap(({ file, changed }) => (LOCK.test(file) ? [] : changed));
  return {
    origin,
    isBump: pins !== undefined && written.length === 1,
    line: firstOf(own) ?? pins ?? firstOf(lists) ?? firstOf(files),
  };
}

function firstOf(files: readonly ChangedFile[], holds = (_lines: string[], _at: number) => true): Citation | undefined {
  for (const { file, lines, changed } of files) {
    const line = changed.find((number) => holds(lines, number - 1));
    if (line !== undefined) return { file, line, text: lines[line - 1]?.trimEnd() ?? "" };
  }
  return undefined;
}

/** Whether the line names the package, or gives the version of an entry that does. PyPI takes - _ and . for one another. */
function isAbout(name: string, lines: string[], at: number): boolean {
  const spelt = name.replace(/[^\w@/-]|[-_]/g, "[-_.]");
  const named = new RegExp(String.raw`(?:^|[\s"']|node_modules/|^\s*/)${spelt}(?![\w./-])`, "i");
  const line = lines[at]?.slice(0, 1000) ?? "";
  if (!/^\W*version\b/.test(line)) return named.test(line);
  const entry = lines.slice(Math.max(at - ENTRY_LINES, 0), at).findLast((above) => /[{:]\s*$|^name = /.test(above));
  return named.test(entry ?? "");
}
