// Which files the analysers get, and what becomes of a file that none takes.

import { posix } from "node:path";
import { Coverage, linesFrom } from "../../../contract/coverage.js";
import { Lines } from "../../../contract/lines.js";
import { decode } from "../../../material/decode.js";
import { canRun, isGenerated } from "./kinds.js";
import { leaveOut, type Review, type Subject } from "./review.js";
import { fitsInTree, type TreeFile } from "./trees.js";

export const UNCOVERED = "no analyser covers it";

/** The text is the same, but a rule may hold for the new name and not for the old. */
export function reviewRenamed(review: Review, { input, executable, bytes, earlier }: Subject): void {
  const { text, encoding } = decode(bytes);
  if (encoding === "binary" || text === "" || isGenerated(input.file)) return;
  const listed = { input: { ...input, lines: new Lines(text).length }, executable, earlier, changed: [] };
  if (addToTrees(review, listed, text)) review.inputs.push(listed.input);
}

/** False if no worker takes it. */
export function addToTrees(review: Review, listed: Omit<TreeFile, "workers">, text: string): boolean {
  const { file } = listed.input;
  const { executable } = listed;
  const workers = review.treeWorkers.filter(({ takes }) => takes({ file, text, executable })).map(({ name }) => name);
  if (workers.length === 0) return false;
  if (fitsInTree(file)) review.treeFiles.push({ ...listed, workers });
  else leaveOut(review, file, "no analyser can be given a file of this name", true);
  return true;
}

/** Checkouts made on Windows mark any file as executable, so the mark counts only where the name says nothing. */
export function leaveUncovered(
  review: Review,
  { input: { file }, executable }: Subject,
  startsAsProgram: boolean,
  touched: number[],
): void {
  const isCode = canRun(file, startsAsProgram || (executable && posix.extname(file) === ""));
  const owed = touched.map((line) => linesFrom(line));
  if (review.windows === "gate") leaveOut(review, file, `${UNCOVERED}, so at most a model reads it`);
  else if (!isCode) leaveOut(review, file, "not code, so checked for secrets only");
  else review.unread.push(...new Coverage(file).unread(owed, { otherwise: UNCOVERED }));
}
