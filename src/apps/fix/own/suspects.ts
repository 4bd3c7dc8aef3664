// Finds the code that a failure is about: what its trace names, what the failing test calls, and what that calls.
import { posix } from "node:path";
import { groupBy } from "../../../contract/groups.js";
import { isCode } from "../file-kinds.js";
import { type Frame, framesIn, linesIn, type Sources } from "../sources.js";
import { definitionsIn, indentOf, isComment } from "./definitions.js";
import type { SuspectLine } from "./spectrum.js";

/** Lines of a file that a model is shown. Without a name, they are a whole file or stand outside any definition. */
export interface Piece {
  path: string;
  start: number;
  end: number;
  name?: string;
}

/** What one short prompt shows. */
export const PAGE_CHARS = 1600;
const MAX_PIECE_CHARS = 8000;
const MAX_FRAMES = 200;
const MAX_SUSPECTS = 40;
const CALL_DEPTH = 3;

/** What each sign of guilt is worth. A callee gets a share of its caller's score. */
const SCORES = { inTrace: 6, onFailingLine: 5, inFailingTest: 2.5, inHint: 3, inOutput: 1, inTestedFile: 0.5 };
const CALLEE_SHARE = 0.6;

/** What the tests were seen to run outweighs those guesses, which then settle its ties. */
const SEEN_RUNNING = 100;

export interface Failure {
  output: string;
  /** What else may name the code: the failing tests' names, the task and the check. */
  hints: readonly string[];
  /** Whether a file judges the code, and so is not to be mended. */
  isTest(path: string): boolean;
  /** What the failing tests ran, where that is known. */
  ran?: readonly SuspectLine[];
}

/** The likeliest first. */
export function findSuspects({ output, hints, isTest, ran = [] }: Failure, sources: Sources): Piece[] {
  const code = new Map(
    [...sources].filter(([path]) => isCode(path) && !isGenerated(path)).map(([path, text]) => [path, linesIn(text)]),
  );
  const known = [...code].filter(([path]) => !isTest(path)).flatMap(([path, lines]) => piecesOf(path, lines));
  const byName = groupBy(known, (piece) => calledAs(piece, code.get(piece.path) ?? []));
  const frames = framesIn(output, sources).slice(0, MAX_FRAMES);
  const testFrames = frames.filter(({ path }) => isTest(path));
  const tested = testedFiles(new Set(testFrames.map(({ path }) => path)), code);

  const scores = new Map<Piece, number>();
  const add = (to: Map<Piece, number>, piece: Piece, score: number) => to.set(piece, (to.get(piece) ?? 0) + score);
  /** A name that many define says little of each. One in a file that is known to matter is likelier meant. */
  const mention = (to: Map<Piece, number>, text: string, score: number, home?: string) => {
    for (const name of new Set(text.match(/[A-Za-z_$][\w$]*/g))) {
      const all = byName.get(name) ?? [];
      const near = [all.filter(({ path }) => path === home), all.filter(({ path }) => tested.has(path))];
      const meant = near.find((some) => some.length > 0);
      for (const piece of meant ?? all) add(to, piece, score / (meant ? meant.length : all.length + 1));
    }
  };

  const traced = new Set(
    framesIn(firstFailure(output), sources)
      .slice(0, MAX_FRAMES)
      .filter(({ path }) => code.has(path) && !isTest(path))
      .map((frame) => pieceAt(frame, known)),
  );
  // Python ends with the innermost call, and the others begin with it.
  const inward = /^Traceback \(most recent|^E {3}/m.test(output) ? [...traced].reverse() : [...traced];
  for (const [rank, piece] of inward.entries()) add(scores, piece, SCORES.inTrace * (1 + 1 / (1 + rank)));
  for (const { path, line } of testFrames) {
    const lines = code.get(path) ?? [];
    mention(scores, lines[line] ?? "", SCORES.onFailingLine / testFrames.length);
    mention(scores, testUpTo(lines, line).join("\n"), SCORES.inFailingTest / testFrames.length);
  }
  const words = hints.join(" ");
  mention(scores, `${words} ${words.replace(/\btest_?/gi, "")}`, SCORES.inHint);
  mention(scores, output.slice(0, 20_000), SCORES.inOutput);
  for (const piece of known)
    if (tested.has(piece.path)) add(scores, piece, SCORES.inTestedFile / (tested.get(piece.path) ?? 1));

  for (let depth = 0, callers = new Map(scores); depth < CALL_DEPTH; depth++) {
    const callees = new Map<Piece, number>();
    for (const [{ path, start, end }, score] of best(callers)) {
      const body =
        code
          .get(path)
          ?.slice(start + 1, end)
          .filter((line) => !isComment(line)) ?? [];
      mention(callees, body.join("\n"), score * CALLEE_SHARE, path);
    }
    for (const [piece, score] of callees) scores.set(piece, Math.max(score, scores.get(piece) ?? 0));
    callers = callees;
  }
  for (const [piece, guilt] of guiltOf(known, ran)) add(scores, piece, SEEN_RUNNING * guilt);
  // Wherever the output points, a small project can be shown in full.
  const ranked = [...new Set([...best(scores).map(([piece]) => piece), ...(known.length > MAX_SUSPECTS ? [] : known)])];
  return ranked.filter((piece) => linesOf(piece, sources).join("\n").length <= MAX_PIECE_CHARS);
}

/** Deals the suspects into prompts. A short file is shown whole, with its imports and its comments. */
export function inPages(suspects: readonly Piece[], sources: Sources): Piece[][] {
  const pages: { pieces: Piece[]; room: number }[] = [];
  const shownWhole = new Set<string>();
  for (const suspect of suspects) {
    if (shownWhole.has(suspect.path)) continue;
    const text = sources.get(suspect.path) ?? "";
    const piece = text.length <= PAGE_CHARS ? { path: suspect.path, start: 0, end: linesIn(text).length } : suspect;
    if (piece !== suspect) shownWhole.add(piece.path);
    const chars = linesOf(piece, sources).join("\n").length;
    const page = pages.find(({ room }) => chars <= room);
    if (page) Object.assign(page, { pieces: [...page.pieces, piece], room: page.room - chars });
    // A long piece leaves room for a few short ones beside it.
    else pages.push({ pieces: [piece], room: Math.max(PAGE_CHARS - chars, PAGE_CHARS / 4) });
  }
  return pages.map(({ pieces }) => pieces);
}

export function linesOf({ path, start, end }: Piece, sources: Sources): string[] {
  return linesIn(sources.get(path) ?? "").slice(start, end);
}

/** The output up to the heading of its second failure. One trace is clearer than many that are mixed. */
export function firstFailure(output: string): string {
  const [, second] = output.matchAll(/^(_{2,} .* _{2,}$|(FAIL|ERROR): \w+ \(| {2}● |--- FAIL: )/gm);
  return output.slice(0, second?.index);
}

/** The test that holds a line, from its start to that line. */
export function testUpTo(lines: readonly string[], line: number): string[] {
  const near = lines.slice(Math.max(0, line - 30), line + 1);
  return near.slice(
    Math.max(
      0,
      near.findLastIndex((text) => /^\s*((async )?(def|func|fn) |(it|test)\b.*\()/.test(text)),
    ),
  );
}

/** A script that defines nothing is one piece. */
function piecesOf(path: string, lines: string[]): Piece[] {
  const definitions = definitionsIn(lines).map((definition) => ({ path, ...definition }));
  const isEmpty = lines.every((line) => line.trim() === "" || /^(import|from) /.test(line));
  return definitions.length > 0 || isEmpty ? definitions : [{ path, start: 0, end: lines.length }];
}

/** A piece is as guilty as the worst of its lines. */
function guiltOf(pieces: readonly Piece[], ran: readonly SuspectLine[]): [Piece, number][] {
  const byPath = groupBy(ran, ({ path }) => path);
  return pieces.flatMap((piece) => {
    const own = byPath.get(piece.path)?.filter(({ line }) => piece.start <= line && line < piece.end) ?? [];
    return own.length > 0 ? [[piece, Math.max(...own.map(({ guilt }) => guilt))]] : [];
  });
}

function best(scores: Map<Piece, number>): [Piece, number][] {
  return [...scores].sort((a, b) => b[1] - a[1]).slice(0, MAX_SUSPECTS);
}

function pieceAt({ path, line }: Frame, known: readonly Piece[]): Piece {
  const holder = known.find((piece) => piece.path === path && piece.start <= line && line < piece.end);
  return holder ?? { path, start: Math.max(0, line - 5), end: line + 6 };
}

/** A constructor is called by its class's name. */
function calledAs({ name = "", start }: Piece, lines: readonly string[]): string {
  if (name !== "__init__" && name !== "constructor") return name;
  const depth = indentOf(lines[start] ?? "").length;
  const owner = lines.slice(0, start).findLast((line) => indentOf(line).length < depth && /\bclass \w/.test(line));
  return /\bclass (\w+)/.exec(owner ?? "")?.[1] ?? name;
}

/** The files that the failing tests are named for, at distance 1, and those that they import, at distance 2. */
function testedFiles(tests: ReadonlySet<string>, code: ReadonlyMap<string, string[]>): Map<string, number> {
  const stemOf = (path: string) => posix.parse(path).name.replace(/^_+|^tests?[_-]|[_.-](tests?|spec)$|Tests?$/g, "");
  const named = new Set([...tests].map(stemOf));
  const imports = [...tests]
    .flatMap((path) => code.get(path) ?? [])
    .filter((line) => /\b(import|from|require|use)\b/.test(line));
  const imported = new Set(imports.join("\n").match(/[\w-]+/g));
  if (imports.some((line) => /["']\.\.?\/?(\.\.\/?)?["']/.test(line))) imported.add("index");
  const tested = new Map<string, number>();
  for (const path of code.keys()) {
    const stem = stemOf(path.replace(/\/__init__\.py$/, ".py"));
    if (named.has(stem) || imported.has(stem)) tested.set(path, named.has(stem) ? 1 : 2);
  }
  return tested;
}

function isGenerated(path: string): boolean {
  return /(^|\/)(dist|build|target|coverage|docs?|examples?|bench(marks?)?)\/|\.(min\.js|d\.[cm]?ts)$/.test(path);
}
