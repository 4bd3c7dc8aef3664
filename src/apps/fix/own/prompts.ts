// What porthole's own worker tells a model. A small one does best with little text, one request, and that last.
import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { clip } from "../../../contract/text.js";
import { paragraphs } from "../../../lead/prompts.js";
import { framesIn, linesIn, type Sources } from "../sources.js";
import { headOf, indentOf, isComment } from "./definitions.js";
import { firstFailure, linesOf, type Piece, testUpTo } from "./suspects.js";

const MAX_COMPLAINT_LINES = 6;
const MAX_LINE_CHARS = 200;
const MAX_COMMENT_LINES = 15;
const MAX_REWRITTEN_LINES = 40;

/** A line that starts an error's message, and one that gives the values behind it. */
const ERROR = /^\s*(E {2,}|[\w.]*(Error|Exception)\b[^:]{0,30}:|error:|panic:|thread .* panicked|\S+_test\.go:\d+:)/;
const VALUES =
  /^\s*(E {2,}\S|: |[+-] (?!actual|expected|Expected|Received)|(expected|actual|received|left|right|got|want)\b:|\S+ !==? \S+$)/i;

export interface Question {
  /** What the user asked for, if anything. */
  task?: string;
  pieces: readonly Piece[];
  sources: Sources;
  complaint: string;
  /** What the last try changed, and why it was refused. */
  lastTry?: string;
}

export function mendPrompt({ task, pieces, sources, complaint }: Question): string {
  const ask = "Fix the bug. Reply with only the corrected function, in a code block, with no docstring.";
  return paragraphs(show(pieces, sources), task, `A test fails:\n${complaint}`, ask);
}

/** It starts as `mendPrompt` does, so a server has most of it cached. */
export function explainPrompt({ task, pieces, sources, complaint, lastTry }: Question): string {
  const ask =
    "Say in one sentence which line is wrong, and why. Then give the corrected function, in a code block, with no docstring.";
  return paragraphs(show(pieces, sources), task, `A test fails:\n${complaint}`, lastTry, ask);
}

/**
 * A small model that is shown a bug tends to copy it, so this shows only what the function is for. It is undefined
 * for a function that is long, or whose purpose is not written down.
 */
export function rewritePrompt(
  { task, pieces, sources }: Omit<Question, "complaint">,
  target: Piece,
): string | undefined {
  const lines = linesOf(target, sources);
  const head = headOf(lines).length;
  const piece = pieces.find(
    ({ path, start, end }) => path === target.path && start <= target.start && target.end <= end,
  );
  if (!piece || !target.name || head === 0 || lines.length - head > MAX_REWRITTEN_LINES) return undefined;

  const all = linesIn(sources.get(target.path) ?? "");
  const closing = /^\s*\}/.test(lines.at(-1) ?? "") ? 1 : 0;
  const shown = [
    ...all.slice(withComment(piece, all), target.start + head),
    `${indentOf(lines[0] ?? "")}    ...`,
    ...all.slice(target.end - closing, piece.end),
  ];
  if (!shown.some((line) => isComment(line) || /"""|'''/.test(line))) return undefined;
  const ask = `Write the function ${target.name} as described. Reply with only the function, in a code block, with no docstring.`;
  return paragraphs(fenced(target.path, shown), task, ask);
}

export function shellPrompt({ task, complaint, lastTry }: Question, check: string): string {
  return paragraphs(
    `Make \`${check}\` pass, by mending the code in the current folder. Do not change tests or settings. There is no network.`,
    task,
    `It fails:\n${complaint}`,
    lastTry,
    "Reply with one shell command in a ```sh block, and you will get its output. Look at files with grep and sed -n, and change them with sed -i. Reply DONE when the check passes.",
  );
}

/** The first failure in a few lines: the test's own line, the error, and the line that raised it. */
export function complaintIn(output: string, sources: Sources, isTest: (path: string) => boolean): string {
  const lines = linesIn(firstFailure(stripVTControlCharacters(output))).filter((line) => line.trim() !== "");
  const first = lines.findIndex((line) => ERROR.test(line));
  const values = lines.slice(first + 1, first + 25).filter((line) => VALUES.test(line));
  const wrapped = /(\|-?|:)$/.test(lines[first] ?? "") ? lines.slice(first + 1, first + 2) : [];
  // unittest gives both values at once, and the test's own message only after its comparison of them.
  const more = / != /.test(lines[first] ?? "") ? values.filter((line) => line.startsWith(" : ")) : values;
  const said =
    first === -1 ? lines.slice(-MAX_COMPLAINT_LINES) : [...new Set([lines[first] ?? "", ...wrapped, ...more])];

  const frames = framesIn(lines.slice(0, first === -1 ? undefined : first + 25).join("\n"), sources);
  const inTest = frames.find(({ path }) => isTest(path));
  const inCode = frames.filter(({ path }) => !isTest(path)).at(/^Traceback|^E {3}/m.test(output) ? -1 : 0);
  const raisedAt = inCode && linesIn(sources.get(inCode.path) ?? "")[inCode.line];
  return [
    ...(inTest ? failingStatement(linesIn(sources.get(inTest.path) ?? ""), inTest.line) : []),
    ...said.slice(0, MAX_COMPLAINT_LINES),
    ...(raisedAt ? [`at: ${raisedAt.trim()}`] : []),
  ]
    .map((line) => clip(line.trim().replace(/\b0x[0-9a-f]{6,}/g, "0x…"), MAX_LINE_CHARS))
    .join("\n");
}

/** The failing line, after the last lines that set what it uses. */
function failingStatement(lines: readonly string[], line: number): string[] {
  const [failing = "", ...before] = testUpTo(lines, line).reverse();
  const used = new Set(failing.match(/\w+/g));
  const setting = before.filter((text) =>
    used.has(/^\s*(?:const |let |var )?(\w+) :?= (?!f["']|`).*["'\d]/.exec(text)?.[1] ?? ""),
  );
  const rest = /[([{,]$/.test(failing) ? lines.slice(line + 1, line + 3) : [];
  return [...setting.slice(0, 2).reverse(), failing, ...rest];
}

function show(pieces: readonly Piece[], sources: Sources): string {
  const blocks = pieces.map((piece) => {
    const all = linesIn(sources.get(piece.path) ?? "");
    return fenced(piece.path, all.slice(withComment(piece, all), piece.end));
  });
  return blocks.join("\n\n");
}

/** Where a piece starts, with the comment and the decorators above it. */
function withComment({ start }: Piece, lines: readonly string[]): number {
  let first = start;
  const belongs = (line = "") => isComment(line) || /^\s*@/.test(line);
  while (first > Math.max(0, start - MAX_COMMENT_LINES) && belongs(lines[first - 1])) first--;
  return first;
}

function fenced(path: string, lines: readonly string[]): string {
  const code = lines
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/^\n+/, "")
    .trimEnd();
  return `${path}:\n\`\`\`${posix.extname(path).slice(1)}\n${code}\n\`\`\``;
}
