import { posix } from "node:path";
import { Coverage, linesFrom } from "../../../contract/coverage.js";
import { groupBy } from "../../../contract/groups.js";
import { Lines } from "../../../contract/lines.js";
import type { HostFinding, Input, LineRange, Slice, Slicing } from "../../../contract/slice.js";
import { plural } from "../../../contract/text.js";
import { type Content, contentOf, lineCount, splitLines, tooLarge, windowOf } from "../../../material/content.js";
import { type Decoded, decode } from "../../../material/decode.js";
import { type Edit, editsBetween, touchedBy } from "./edits.js";
import { canRun, isData, isGenerated } from "./kinds.js";
import { cover } from "./ranges.js";
import { addedSecrets } from "./secrets.js";
import { type EarlierFile, fitsInTree, type TreeFile, type TreeWorker } from "./trees.js";
import { weakenings } from "./weakening.js";

export const MAX_REVIEW_BYTES: number = 16 * 2 ** 20;
/** Comparing two versions takes memory for each line. */
const MAX_REVIEW_LINES = 1_000_000;
const MAX_NOTE_CHARS = 1500;
const MAX_QUOTE_CHARS = 300;
const LFS_POINTER = /^version https:\/\/(?:git-lfs|hawser)\.github\.com\/spec\/v1\s/;

export const UNCOVERED = "no analyser covers it";
export const EXCLUDED = "excluded";

/** What the job's windows are for. Lines that none holds make a review incomplete only if they could have failed it. */
export type Windows = "gate" | "hints" | "none";

/** A review as it is put together, file by file. */
export interface Review extends Required<Omit<Slicing, "likely_cause" | "hidden">> {
  maxSlices: number;
  windowChars: number;
  windows: Windows;
  treeWorkers: readonly TreeWorker[];
  treeFiles: TreeFile[];
  /** The files that the change deleted or emptied. */
  gone: EarlierFile[];
  /** A folder's name ends in a slash. */
  isExcluded(file: string): boolean;
}

export interface Subject {
  input: Omit<Input, "lines">;
  executable: boolean;
  bytes: Buffer;
  /** What the file held before the change: empty if it is new, and absent if there is no change to go by. */
  before?: Buffer;
  /** Where the file came from, if its findings there can show that some here are not new. */
  earlier?: EarlierFile;
}

export function leaveOut(review: Review, file: string, reason: string, required = false): void {
  review.unread.push({ file, reason, ...(required && { required }) });
}

export function leaveOutHuge(review: Review, { file, bytes }: Subject["input"], executable: boolean): void {
  leaveOut(review, file, tooLarge(bytes, MAX_REVIEW_BYTES), mayMatter(review, file, executable));
}

/** Whether a file that cannot be looked into could hide a flaw. */
function mayMatter(review: Review, file: string, executable: boolean): boolean {
  const isTaken = review.treeWorkers.some(({ takes }) => takes({ file, text: "", executable }));
  return canRun(file, executable || posix.extname(file) === "") || (isTaken && !isGenerated(file));
}

/** Adds a file's secrets to the review, the file to the trees that take it, and each changed line to a slice or to `unread`. */
export async function reviewFile(review: Review, subject: Subject): Promise<void> {
  const { file } = subject.input;
  const decoded = decode(subject.bytes);
  const content = contentOf(decoded);
  const old = subject.before && decode(subject.before);
  if (Math.max(content.lines.length, new Lines(old?.text ?? "").length) > MAX_REVIEW_LINES) {
    const reason = `too large: it has, or had, over ${plural(MAX_REVIEW_LINES, "line")}`;
    return leaveOut(review, file, reason, mayMatter(review, file, subject.executable));
  }
  if (LFS_POINTER.test(decoded.text) && decoded.text.length < 1024) {
    return leaveOut(
      review,
      file,
      "stored in Git LFS, so only a pointer to it is here",
      mayMatter(review, file, subject.executable),
    );
  }
  // The lines are compared before redaction, or one secret put in another's place would look unchanged.
  const edits = editsBetween(comparable(old, decoded), splitLines(decoded.text));
  const touched = [...new Set(edits.flatMap((edit) => touchedBy(edit, content.lines.length)))];
  const input = { ...subject.input, lines: lineCount(content) };
  review.inputs.push(input);
  addFindings(review, addedSecrets(file, { decoded, content }, old, edits), old);

  const startsAsProgram = ["#!", "\x7fELF"].some((start) => decoded.text.startsWith(start));
  const isProgram = subject.executable || startsAsProgram;
  if (content.binary) {
    if (!startsAsProgram && (isData(file) || !mayMatter(review, file, false)))
      return leaveOut(review, file, "a binary file");
    return leaveOut(review, file, "holds binary data, so it cannot be shown, and it may be code", true);
  }
  if (isGenerated(file) && !isProgram) return leaveOut(review, file, "a generated file, checked for secrets only");
  if (
    decoded.encoding === "utf-16" &&
    mayMatter(review, file, isProgram) &&
    /[ -~]{8}/.test(subject.bytes.toString("latin1"))
  ) {
    leaveOut(review, file, "shown as UTF-16, but a shell would read other text in it", true);
  }
  if (content.lines.length === 0) {
    if (subject.earlier) review.gone.push(subject.earlier);
    return leaveOut(review, file, old?.text ? "emptied" : "an empty file");
  }
  if (old && edits.length === 0) return leaveOut(review, file, "only its encoding changed");
  if (review.treeWorkers.length > 0) {
    const listed = { input, executable: isProgram, earlier: subject.earlier, ...(old?.text && { changed: touched }) };
    if (!addToTrees(review, listed, decoded.text)) leaveUncovered(review, subject, startsAsProgram, touched);
    const weakened = old ? weakenings(file, splitLines(old.text), splitLines(decoded.text), edits) : [];
    const textAt = (line: number) => (content.lines.at(line - 1) ?? "").trimEnd().slice(0, MAX_QUOTE_CHARS);
    addFindings(
      review,
      weakened.map((found) => ({ ...found, file, text: textAt(found.line) })),
      undefined,
    );
  }
  if (review.windows !== "none") {
    const oldLines = old && splitLines(contentOf(old).lines.text);
    addSlices(review, { ...subject, executable: isProgram }, content, { edits, touched }, oldLines);
  }
}

/** The text is the same, but a rule may hold for the new name and not for the old. */
export function reviewRenamed(review: Review, { input, executable, bytes, earlier }: Subject): void {
  const { text, encoding } = decode(bytes);
  if (encoding === "binary" || text === "" || isGenerated(input.file)) return;
  const listed = { input: { ...input, lines: new Lines(text).length }, executable, earlier, changed: [] };
  if (addToTrees(review, listed, text)) review.inputs.push(listed.input);
}

function addFindings(review: Review, findings: readonly HostFinding[], old: Decoded | undefined): void {
  const oldLines = old && findings.length > 0 ? splitLines(contentOf(old).lines.text) : [];
  const byText = groupBy(oldLines, (line) => line.trim());
  for (const finding of findings) {
    const twins = byText.get(finding.text.trim())?.length;
    review.findings.push({ ...finding, ...(twins && { twins }) });
  }
}

/** False if no worker takes it. */
function addToTrees(review: Review, listed: Omit<TreeFile, "workers">, text: string): boolean {
  const { file } = listed.input;
  const { executable } = listed;
  const workers = review.treeWorkers.filter(({ takes }) => takes({ file, text, executable })).map(({ name }) => name);
  if (workers.length === 0) return false;
  if (fitsInTree(file)) review.treeFiles.push({ ...listed, workers });
  else leaveOut(review, file, "no analyser can be given a file of this name", true);
  return true;
}

/** Checkouts made on Windows mark any file as executable, so the mark counts only where the name says nothing. */
function leaveUncovered(
  review: Review,
  { input: { file }, executable }: Subject,
  startsAsProgram: boolean,
  touched: number[],
): void {
  const isCode = canRun(file, startsAsProgram || (executable && posix.extname(file) === ""));
  if (review.windows === "gate") leaveOut(review, file, `${UNCOVERED}, so at most a model reads it`);
  else if (!isCode) leaveOut(review, file, "not code, so checked for secrets only");
  else
    review.unread.push(
      ...new Coverage(file).unread(
        touched.map((line) => linesFrom(line)),
        { otherwise: UNCOVERED },
      ),
    );
}

/** A file that could not be shown before has not been reviewed, so all of it is new. */
function comparable(old: Decoded | undefined, current: Decoded): string[] {
  return old && (old.encoding !== "binary" || current.encoding === "binary") ? splitLines(old.text) : [];
}

function addSlices(
  review: Review,
  subject: Subject,
  content: Content,
  { edits, touched }: { edits: Edit[]; touched: number[] },
  oldLines?: string[],
): void {
  const { file } = subject.input;
  const isGate = review.windows === "gate";
  const { ranges, tooLong } = cover(splitLines(content.lines.text), touched, review.windowChars);
  if (tooLong.length > 0) {
    const more = tooLong.length > 1 ? ` and ${tooLong.length - 1} more are` : " is";
    leaveOut(review, file, `line ${tooLong[0]}${more} too long to show, as in minified code`, isGate);
  }

  for (const { core, shown } of ranges) {
    if (review.slices.length >= review.maxSlices) {
      leaveOut(review, file, `from line ${core.start_line}: over --max-slices ${review.maxSlices}`, isGate);
      return;
    }
    const window = { ...windowOf(file, content, shown), ...(subject.executable && { executable: true }) };
    const slice: Slice = { windows: [window] };
    review.slices.push(slice);
    if (!oldLines) continue;
    window.changed = touched.filter((line) => holds(shown, line));
    const here = edits.filter((edit) => edit.removed > 0 && holds(core, Math.min(edit.newStart, content.lines.length)));
    if (here.length === 0) continue;
    const { note, omitted } = removalNote(here, oldLines);
    slice.note = note;
    if (omitted > 0) leaveOut(review, file, `${omitted} removed lines near line ${core.start_line} were not shown`);
  }
}

function holds(range: LineRange, line: number): boolean {
  return line >= range.start_line && line <= range.end_line;
}

/** Taking a check away is a flaw too, and the new lines do not show it. */
function removalNote(edits: Edit[], oldLines: string[]): { note: string; omitted: number } {
  let note = "";
  let omitted = 0;
  for (const { oldStart, removed, newStart } of edits) {
    let heading = `The change removed this text at line ${newStart}:\n`;
    for (const line of oldLines.slice(oldStart - 1, oldStart - 1 + removed)) {
      const entry = `${heading}- ${line.trimEnd()}\n`;
      if (note.length + entry.length > MAX_NOTE_CHARS) omitted++;
      else [note, heading] = [note + entry, ""];
    }
  }
  return { note: omitted > 0 ? `${note}${omitted} more removed lines are not shown.` : note.trimEnd(), omitted };
}
